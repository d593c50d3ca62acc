import { gateName, relativeTime } from "../../client/format.ts";
import type { GateVerdict, Hold, Output, Task, TaskState } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { short } from "../../contract/words.ts";
import { bar, indent, lines, table } from "../terminal/layout.ts";
import { blue, bold, cyan, dim, green, MARK, magenta, red, yellow } from "../terminal/style.ts";
import { inCommandWords } from "../wording.ts";

const STATES: Record<TaskState, string> = {
  queued: dim("○ queued"),
  working: blue("● working"),
  gating: yellow("◐ gating"),
  landing: cyan("◕ landing"),
  merged: magenta("✓ merged"),
  done: green("✓ done"),
  dropped: dim("– dropped"),
  failed: red("✗ failed"),
};

const VERDICTS: Record<GateVerdict["verdict"], string> = {
  pass: MARK.good,
  wait: MARK.waiting,
  fail: MARK.bad,
  escalate: MARK.warning,
  off: MARK.off,
};

export function stateLabel(task: Pick<Task, "state">): string {
  return STATES[task.state];
}

/** The word to type for a task. Its name will not do, since another may have the same. */
export function taskHandle({ id }: Pick<Task, "id">): string {
  return id.slice(0, 6);
}

export function holdLines(holds: readonly Hold[]): string {
  return holds
    .map(({ reason, parts }) => indent(`${MARK.warning} ${inCommandWords(parts ?? [reason])}`))
    .join("\n");
}

/** A task's state after a command, with all that holds it. */
export function taskSummary({ task }: { task: Task }): string {
  return lines(`${stateLabel(task)}  ${bold(task.name)}`, holdLines(task.holds));
}

function gateLabel({ gate, verdict }: Pick<GateVerdict, "gate" | "verdict">): string {
  return `${VERDICTS[verdict]} ${gateName(gate)}`;
}

export function gateTable(gates: readonly GateVerdict[]): string {
  const active = gates.filter(({ verdict }) => verdict !== "off");
  return table(
    active.map(({ gate, verdict, reason }) => [
      gateLabel({ gate, verdict }),
      verdict === "pass" ? dim(reason) : reason,
    ]),
  );
}

export function gateRow(gates: readonly GateVerdict[]): string {
  const active = gates.filter(({ verdict }) => verdict !== "off");
  return active.map(gateLabel).join("  ");
}

/** The one thing most worth knowing about a task. */
export function taskNote(task: Task): string {
  const [hold, ...more] = task.holds;
  if (hold)
    return (
      inCommandWords(hold.parts ?? [hold.reason]) +
      (more.length > 0 ? dim(` (+${more.length})`) : "")
    );
  if (task.merged_sha) return dim(`${short(task.merged_sha)} on ${task.base}`);
  if (task.end_reason) return dim(task.end_reason);
  if (task.position !== null) return dim(`number ${task.position} in the queue`);
  return task.state === "gating" ? gateRow(task.gates) : dim(task.status_line ?? "");
}

export function taskTable(tasks: readonly Task[]): string {
  const spansProjects = new Set(tasks.map(({ project }) => project)).size > 1;
  return table(
    tasks.map((task) => [
      dim(taskHandle(task)),
      stateLabel(task),
      task.name,
      spansProjects ? dim(task.project) : "",
      task.group ? dim(task.group) : "",
      dim(describeCost(task.usage) ?? ""),
      dim(relativeTime(task.ended_at ?? task.started_at ?? task.created_at)),
      taskNote(task),
    ]),
  );
}

type Bar = Output<"list_visible_bars">["items"][number];

const BAR_MARKS: Record<Bar["status"], string> = {
  running: MARK.active,
  succeeded: MARK.good,
  failed: MARK.bad,
  interrupted: MARK.warning,
};

export function barTable(bars: readonly Bar[]): string {
  return table(
    bars.map(({ status, label, current, total, step }) => [
      `${BAR_MARKS[status]} ${label}`,
      current !== null && total !== null ? `${bar(current, total)} ${current}/${total}` : "",
      dim(step ?? ""),
    ]),
  );
}
