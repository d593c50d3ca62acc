import type { Output } from "../../client/index.ts";
import { plural, short } from "../../contract/words.ts";
import { command, flag, number, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { findShownCommit, noteShown } from "../shown-commits.ts";
import { confirm, isInteractive } from "../terminal/input.ts";
import { paragraphs, section, table } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { done } from "../views/done.ts";
import { nightSummary } from "../views/status.ts";
import { adviseIfMovedOn } from "./approving.ts";

type Waiting = Output<"list_waiting">["tasks"];

function waitingList(title: string, tasks: Waiting): string {
  return section(title, table(tasks.map(({ name, sha }) => [name, short(sha)])));
}

function noteListed(tasks: Waiting): void {
  noteShown(tasks.map(({ id, sha }) => ({ task: id, sha })));
}

/** Which of the tasks that already wait for approval the night may merge. */
async function chooseIncluded(isTold: boolean | undefined): Promise<Waiting> {
  if (!isTold && !isInteractive()) return [];
  const { tasks } = await call("list_waiting", {});
  if (isTold) return tasks.map((task) => ({ ...task, sha: findShownCommit(task.id) ?? task.sha }));
  if (tasks.length === 0) return [];
  say(waitingList("Already waiting for your approval", tasks));
  return (await confirm(`\nMerge ${plural(tasks.length, "waiting task")} too?`)) ? tasks : [];
}

function nightStarted({ night, left_waiting }: Output<"start_night">, included: Waiting): string {
  return paragraphs(
    done(nightSummary(night)),
    waitingList("Approved", included),
    waitingList("Left waiting for your approval", left_waiting),
    left_waiting.length > 0 &&
      'To merge them, use "sluice approve", or run this again with --include-waiting.',
  );
}

export const night = command({
  name: "night",
  summary: "Let new work merge by itself, within bounds of time, merges and cost",
  parameters: {
    until: option(text, "HH:MM", "when it ends"),
    max_merges: option(number, "n", "stop after this many merges"),
    max_cost: option(number, "dollars", "stop after this cost"),
    include_waiting: flag("also merge the tasks that already wait for your approval"),
    end: flag("end the night now, and lift its bounds"),
  },
  async run({ until, max_merges, max_cost, include_waiting, end }) {
    if (end) return act("end_night", {}, () => done("The night is over."));
    if (until !== undefined) {
      const included = await chooseIncluded(include_waiting);
      const input = {
        until,
        max_merges,
        max_cost_usd: max_cost,
        include_waiting: included.map(({ id, sha }) => ({ task: id, sha })),
      };
      const started = act("start_night", input, (result) => nightStarted(result, included));
      return noteListed((await started.catch(adviseIfMovedOn)).left_waiting);
    }
    if (max_merges !== undefined || max_cost !== undefined || include_waiting) {
      throw new UsageError("A night needs an end, such as --until 07:00.");
    }
    const { night } = await call("get_workspace", {});
    return show({ night }, () => (night ? nightSummary(night) : "No night is running."));
  },
});
