import { type Output, Refusal } from "../../client/index.ts";
import { argument, command, flag, number, option, optional, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { show } from "../terminal/output.ts";
import { barTable } from "../views/task.ts";

type Bar = Output<"create_progress_bar">["bar"];

const render = ({ bar }: { bar: Bar }) => barTable([bar]);

async function listBars(session: string | undefined): Promise<Bar[]> {
  const bars: Bar[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page: Output<"list_progress_bars"> = await call("list_progress_bars", {
      session,
      offset,
      limit: 100,
    });
    bars.push(...page.items);
    offset = page.next_offset;
  }
  return bars;
}

/** An update that comes too soon is left out: a script in a tight loop must not fail or slow. */
async function unlessTooSoon(update: Promise<{ bar: Bar }>, bar: Bar): Promise<{ bar: Bar }> {
  try {
    return await update;
  } catch (error) {
    if (error instanceof Refusal && error.code === "progress_rate_limited") return { bar };
    throw error;
  }
}

export const progress = command({
  name: "progress",
  summary: "Report a progress bar from a script. The same label moves the same bar",
  parameters: {
    label: argument(text, "what is being done"),
    current: optional(number, "how much is done"),
    total: optional(number, "how much there is"),
    step: option(text, "text", "the current step"),
    done: flag("finish the bar"),
    failed: flag("finish it as failed"),
    session: option(text, "task", "whose bar it is (default: the running agent's)"),
  },
  async run({ label, done, failed, session, ...amounts }) {
    if ((amounts.current === undefined) !== (amounts.total === undefined)) {
      throw new UsageError('Give both numbers or neither, as in: sluice progress "Tests" 3 10');
    }
    if (done && failed) throw new UsageError("Give --done or --failed, not both.");
    const bars = await listBars(session);
    const running = bars.findLast((each) => each.label === label && each.status === "running");
    const activity_key = `script-${bars.length + 1}-${process.pid}`;
    const bar =
      running ??
      (await call("create_progress_bar", { session, activity_key, label, ...amounts })).bar;

    const next = { session, progress_id: bar.id, sequence: bar.sequence + 1 };
    const result = running
      ? await unlessTooSoon(call("update_progress_bar", { ...next, ...amounts }), bar)
      : { bar };
    if (!done && !failed) return show(result, render);

    const outcome = failed ? "failed" : "succeeded";
    await act(
      "finish_progress_bar",
      { ...next, sequence: next.sequence + 1, outcome, step: amounts.step },
      render,
    );
  },
});
