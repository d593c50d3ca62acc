import { resetGuards } from "../../core/gates/index.ts";
import { modelFor } from "../../core/projects/index.ts";
import {
  getSession,
  type LaunchEnding,
  stopLaunch,
  updateSession,
} from "../../core/sessions/index.ts";
import { isOpen, type Task } from "../../core/tasks/index.ts";
import { requeue, reviveTask } from "../../core/work/index.ts";
import { record, schedule, type Tx } from "../../kernel/index.ts";
import { having, listStandings, type Standing } from "./standing.ts";
import { type Batch, findRun, getBatch, runs, updateBatch } from "./store.ts";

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

/** Every packet would meet the same error, and none is to blame: each waits with its tries unspent. */
export function pauseForModel(tx: Tx, task: Task, { session, launch, result }: LaunchEnding): void {
  const run = isOpen(task) ? findRun(tx, task) : undefined;
  if (!run) return;
  if (session.id === task.session) {
    // Its first launch fixed the session's model, which must follow the setting once that is mended.
    const model = modelFor(task.model, "implement");
    updateSession(tx, session.id, { model, failures: 0, retry_at: 0, setback: null });
    requeue(tx, task, null);
  }
  const batch = halt(tx, getBatch(tx, run.batch), "paused");
  const cause = `The model ${launch.model} is not known. Correct it, and resume the batch.`;
  if (batch.errors.some((error) => error.startsWith(cause))) return;
  updateBatch(tx, batch, { errors: [...batch.errors, `${cause} ${result.error ?? ""}`.trim()] });
  record(tx, "batch_changed", `The batch ${batch.branch} starts no more packets. ${cause}`, {
    project: batch.project,
  });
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
  updateBatch(tx, batch, {
    state: "running",
    kill_at: null,
    summary: null,
    errors: [],
    ended_at: null,
  });
  tx.touch("queue");
  record(tx, "batch_changed", `The batch ${batch.branch} was resumed.`, { project: batch.project });
}
