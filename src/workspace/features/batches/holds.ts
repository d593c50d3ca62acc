import type { Hold } from "../../../contract/holds.ts";
import { scopesOverlap } from "../../../packets/scope.ts";
import type { Session } from "../../core/sessions/index.ts";
import { getTask, type Task, tasks } from "../../core/tasks/index.ts";
import { blockedLine } from "../../core/work/index.ts";
import type { Tx } from "../../kernel/index.ts";
import { configOf, findRun, getBatch, listRunsInLanes } from "./store.ts";

/** Why this packet, in particular, may not start. */
export function packetHolds(tx: Tx, task: Task): Hold | undefined {
  const run = findRun(tx, task);
  if (!run) return undefined;
  const batch = getBatch(tx, run.batch);
  if (configOf(batch).strict_waves && run.wave > batch.wave) {
    return { kind: "wave", reason: `Waiting for wave ${batch.wave} of its batch to end.` };
  }
  const rival = listRunsInLanes(tx, run.batch).find(
    (other) =>
      other.task !== run.task && scopesOverlap(other.packet.file_scope, run.packet.file_scope),
  );
  return (
    rival && {
      kind: "file_scope",
      reason: `Its file scope overlaps that of ${rival.packet.id}, which is running.`,
    }
  );
}

export function batchHolds(tx: Tx, task: Task): Hold | undefined {
  const run = findRun(tx, task);
  const state = run && getBatch(tx, run.batch).state;
  if (state === undefined || state === "running") return undefined;
  const force = state === "paused" ? "" : " --force";
  return {
    kind: "batch",
    reason: `Its batch is ${state}. \`sluice batch resume${force}\` goes on.`,
  };
}

export function abortHolds(tx: Tx, { task }: Session): Hold | undefined {
  const packet = task === null ? undefined : getTask(tx, task);
  const run = packet && findRun(tx, packet);
  return run && getBatch(tx, run.batch).state === "stopped" ? batchHolds(tx, packet) : undefined;
}

/** The core deals with a turn that is blocked, or that could not be committed. */
export function isForTheCore({ turn }: Task): boolean {
  return turn === null || turn.uncommitted !== null || blockedLine(turn) !== undefined;
}

export function unfinishedHold(tx: Tx, task: Task): Hold | undefined {
  const run = findRun(tx, task);
  if (!run || isForTheCore(task)) return undefined;
  if (run.review)
    return {
      kind: "packet",
      reason: `Waiting for the ${run.review.type} review of step ${run.review.step}.`,
    };
  return run.is_done ? undefined : { kind: "packet", reason: "Its packet has no .DONE yet." };
}

export function lanesHold(tx: Tx, task: Task): Hold | undefined {
  const run = findRun(tx, task);
  const lanes = run && configOf(getBatch(tx, run.batch)).max_lanes;
  const isFull = lanes && tasks.count(tx, "WHERE has_slot AND series = ?", task.series) >= lanes;
  return isFull
    ? { kind: "lanes", reason: `All ${lanes} lanes of its batch are busy.` }
    : undefined;
}
