import type { Ask, Task } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { command } from "../command.ts";
import { call } from "../connection/client.ts";
import { follow, STOP } from "../connection/follow.ts";
import { noteShown } from "../shown-commits.ts";
import { confirm, isInteractive } from "../terminal/input.ts";
import { indent, lines } from "../terminal/layout.ts";
import { liveView } from "../terminal/live.ts";
import { print, printJson, wantsJson } from "../terminal/output.ts";
import { bold, dim, isTerminal } from "../terminal/style.ts";
import { answered, askCard } from "../views/ask.ts";
import { barTable, gateRow, gateTable, holdLines, stateLabel } from "../views/task.ts";
import { eventLine, transcriptItem } from "../views/transcript.ts";
import { adviseIfMovedOn } from "./approving.ts";
import { TASK } from "./parameters.ts";
import { transcriptReader } from "./transcript-reader.ts";

const BACKLOG_ITEMS = 40;

function standing(task: Task): string {
  const note = task.merged_sha
    ? `${short(task.merged_sha)} on ${task.base}`
    : (task.end_reason ?? task.status_line ?? "");
  return lines(
    `${stateLabel(task)}  ${bold(task.name)}  ${dim(note)}`.trimEnd(),
    task.state === "merged"
      ? indent(gateRow(task.gates))
      : task.state !== "working" && gateTable(task.gates),
    holdLines(task.holds),
  );
}

function withoutName(text: string, { name }: Task): string {
  return text.startsWith(`${name} `) ? `It${text.slice(name.length)}` : text;
}

/** Returns a function that gives what happened to a task since its last call, in order. */
function historyReader(id: string, since: number) {
  const readNewItems = transcriptReader(id, BACKLOG_ITEMS);
  let after = 0;
  return async (task: Task): Promise<string[]> => {
    const { events, cursor } = await call("list_events", { task: id, after, limit: 200 });
    const items = task.session ? await readNewItems() : [];
    after = cursor;
    const told = events.filter(({ type }) => type !== "progress_changed");
    return [
      ...told.map((event) => ({
        at: event.at,
        text: eventLine({ ...event, text: withoutName(event.text, task) }),
      })),
      ...items.map((item) => ({ at: item.at, text: transcriptItem(item) })),
    ]
      .filter(({ at }) => at > since)
      .sort((a, b) => a.at - b.at)
      .flatMap(({ text }) => text || []);
  };
}

async function approvesNow(ask: Ask): Promise<boolean> {
  print(`\n${askCard(ask)}`);
  if (!isInteractive() || !ask.answers.includes("approve") || !(await confirm("\nApprove it now?")))
    return false;
  const input = { ask: ask.id, answer: "approve", sha: ask.sha ?? undefined } as const;
  print(answered(await call("answer_ask", input).catch(adviseIfMovedOn)));
  return true;
}

/** Follows a task until it ends or needs its owner. The exit status is 1 if it ended badly. */
export async function watchTask(id: string, since = 0): Promise<void> {
  const view = liveView();
  const readHistory = historyReader(id, since);
  let lastHolds = "";

  await follow(async () => {
    // The task is read last, so that its gates are never older than the ask about them.
    const [{ asks }, bars] = await Promise.all([
      call("list_asks", { all: true }),
      call("list_visible_bars", {}),
    ]);
    const { task } = await call("get_task", { task: id });
    const isOver = task.ended_at !== null;
    const ask = isOver ? undefined : asks.find((each) => each.task === id);
    if (ask) noteShown([ask]);
    if (task.state === "failed" || task.state === "dropped") process.exitCode = 1;
    if (wantsJson()) {
      if (isOver || ask) printJson({ task, ask: ask ?? null });
      return isOver || ask ? STOP : undefined;
    }

    for (const text of await readHistory(task)) view.log(text);
    if (isOver || ask) {
      view.update("");
      view.log(`\n${standing(ask ? { ...task, holds: [] } : task)}`);
      return ask && (await approvesNow(ask)) ? undefined : STOP;
    }
    if (isTerminal) {
      view.update(`\n${lines(standing(task), barTable(bars.items.filter((b) => b.task === id)))}`);
    } else if (holdLines(task.holds) !== lastHolds) {
      lastHolds = holdLines(task.holds);
      if (lastHolds) view.log(lastHolds);
    }
    return undefined;
  });
}

export const watch = command({
  name: "watch",
  summary: "Follow a task live, gate by gate, until it ends or needs you",
  parameters: { task: TASK },
  run: async (input) => watchTask((await call("get_task", input)).task.id),
});
