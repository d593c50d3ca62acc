import { resetGuards } from "../../core/gates/index.ts";
import { getSession, stopLaunch, updateSession } from "../../core/sessions/index.ts";
import { reviveTask } from "../../core/work/index.ts";
import { record, schedule, type Tx } from "../../kernel/index.ts";
import { having, listStandings, type Standing } from "./standing.ts";
import { type Batch, runs, updateBatch } from "./store.ts";

const SEVERITY = ["running", "paused", "stopping", "stopped"];

/** Starts no more packets. `stopped` also ends the running ones, by `killAt`. */
export function halt(
  tx: Tx,
  batch: Batch,
  state: "paused" | "stopping" | "stopped",
  killAt: number = tx.now,
): Batch {
  if (SEVERITY.indexOf(state) < SEVERITY.indexOf(batch.state)) return batch;
  const kill_at = state === "stopped" ? Math.min(killAt, batch.kill_at ?? killAt) : null;
  return updateBatch(tx, batch, { state, kill_at, ended_at: null });
}

export function stopWorkers(tx: Tx, batch: Batch, running: readonly Standing[]): void {
  const killAt = batch.kill_at ?? tx.now;
  if (killAt > tx.now && running.length > 0) schedule(tx, "batch", batch.id, killAt);
  for (const { task } of running) {
    if (task.session !== null)
      stopLaunch(tx, getSession(tx, task.session), killAt > tx.now ? "after_step" : "now");
    tx.touch("task", task.id);
  }
}

/** Lifts the batch's holds, and reruns what failed from its worktree and its `STATUS.md`. */
export function resume(tx: Tx, batch: Batch, { force }: { force: boolean }): void {
  const standings = listStandings(tx, batch);
  const reruns = [
    ...having(standings, "failed", "stalled"),
    ...(force ? having(standings, "skipped") : []),
  ];
  for (const { run, task } of reruns) {
    runs.update(tx, run, {
      has_stalled: false,
      iterations: 0,
      idle_iterations: 0,
      crashes: 0,
      review: null,
    });
    const text =
      "The batch was resumed, and its branch is merged into your worktree. Go on from STATUS.md.";
    const revived = reviveTask(tx, task, text, {
      armed_by: batch.operator,
      armed_at: tx.now,
      receive_base: true,
    });
    resetGuards(tx, revived);
    if (task.session !== null) updateSession(tx, task.session, { session_ref: null });
  }
  for (const { task } of having(standings, "running")) {
    if (task.session !== null) tx.touch("session", task.session);
    tx.touch("task", task.id);
  }
  updateBatch(tx, batch, { state: "running", kill_at: null, summary: null, ended_at: null });
  tx.touch("queue");
  record(tx, "batch_changed", `The batch ${batch.branch} was resumed.`);
}
