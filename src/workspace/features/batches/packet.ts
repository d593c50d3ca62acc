import type { LaunchOutcome } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { plural } from "../../../contract/words.ts";
import { scopesOverlap } from "../../../packets/scope.ts";
import { findTaskAsk } from "../../core/asks/index.ts";
import {
  describeSetback,
  getSession,
  isIdle,
  type LaunchEnding,
  post,
  updateSession,
} from "../../core/sessions/index.ts";
import { getTask, isOpen, type Task } from "../../core/tasks/index.ts";
import { endTask, pendingHolds, requeue } from "../../core/work/index.ts";
import { assertFound, clip, record, type Tx } from "../../kernel/index.ts";
import { halt, pauseForModel } from "./halting.ts";
import { isForTheCore } from "./holds.ts";
import { advanceStepReview } from "./step-review.ts";
import { configOf, findRun, getBatch, listRuns, listRunsInLanes, type Run, runs } from "./store.ts";

const CRASHES: readonly LaunchOutcome[] = ["failed", "not_started", "timed_out"];
const CRASH_RETRY_MS = 5 * SECOND_MS;

export function notePacketTurn(tx: Tx, ending: LaunchEnding): void {
  const { session, result } = ending;
  const task = session.task === null ? undefined : getTask(tx, session.task);
  if (task && result.outcome === "unknown_model") return pauseForModel(tx, task, ending);
  const before = task?.session === session.id ? findRun(tx, task) : undefined;
  if (!task || !before || !isOpen(task)) return;

  const { outcome } = result;
  const state = result.worktree?.packet;
  const crashes = outcome === "completed" ? 0 : before.crashes + Number(CRASHES.includes(outcome));
  const has_stalled = outcome === "stalled";
  const run = runs.update(tx, before, {
    crashes,
    has_stalled,
    is_done: state?.is_done,
    progress: state?.progress ?? undefined,
  });

  if (state?.progress === null && !state.is_done) {
    const reason = `${run.packet.folder}/STATUS.md cannot be read, and is kept as it is. Mend it in the task's worktree.`;
    failAndHalt(tx, task, run, "paused", reason);
  } else if (has_stalled || crashes > 1) {
    endTask(tx, task, "failed", `Its worker ${describeSetback(session)}`);
  } else if (CRASHES.includes(outcome)) {
    updateSession(tx, session.id, { retry_at: tx.now + CRASH_RETRY_MS });
  }
}

/** Runs after the core and the gates have had their say about the task. */
export function reconcilePacket(tx: Tx, task: Task): void {
  const found = findRun(tx, task);
  if (!found) return;
  const run = followLane(tx, task, found);
  if (run.lane === null) return;

  const batch = getBatch(tx, run.batch);
  const worker = getSession(tx, assertFound(task.session, "a packet's worker"));
  const refusal = findTaskAsk(tx, task.id, "unchanged", "gate");
  if (refusal) {
    const state = configOf(batch).on_merge_failure === "abort" ? "stopped" : "paused";
    const [cause = ""] = refusal.detail.split("\n\n");
    return failAndHalt(tx, task, run, state, `It could not land on the batch's branch. ${cause}`);
  }
  if (task.state !== "working" || worker.launch !== null) return;
  // A stopped batch's packets wait in the queue, where they hold no slot.
  if (batch.state === "stopped") {
    if (task.publishing === null) requeue(tx, task, null);
    return;
  }
  if (!isIdle(worker) || worker.is_stopped || isForTheCore(task)) return;

  if (run.review) advanceStepReview(tx, task, run, run.review);
  else if (!run.is_done && pendingHolds(tx, task).every(({ kind }) => kind === "packet"))
    iterate(tx, task, run);
}

/** A packet has a lane from its admission to its end. What overlaps it waits for that lane. */
function followLane(tx: Tx, task: Task, run: Run): Run {
  const isRunning = isOpen(task) && task.state !== "queued";
  if (isRunning === (run.lane !== null)) return run;
  tx.touch("batch", run.batch);
  for (const other of listRuns(tx, getBatch(tx, run.batch))) {
    if (scopesOverlap(other.packet.file_scope, run.packet.file_scope)) tx.touch("task", other.task);
  }
  if (!isRunning) return runs.update(tx, run, { lane: null });

  const taken = new Set(listRunsInLanes(tx, run.batch).map(({ lane }) => lane));
  let lane = 1;
  while (taken.has(lane)) lane += 1;
  return runs.update(tx, run, { lane });
}

/** A turn that ended without `.DONE` is followed by one with a fresh context, within limits. */
function iterate(tx: Tx, task: Task, before: Run): void {
  const { max_worker_iterations, no_progress_limit } = configOf(getBatch(tx, before.batch));
  const { ticked } = before.progress;
  const hasProgressed = ticked > before.most_ticked;
  const run = runs.update(tx, before, {
    iterations: before.iterations + 1,
    idle_iterations: hasProgressed ? 0 : before.idle_iterations + 1,
    most_ticked: Math.max(ticked, before.most_ticked),
  });
  if (run.idle_iterations >= no_progress_limit) {
    endTask(
      tx,
      task,
      "failed",
      `${plural(run.idle_iterations, "iteration")} in a row ticked no new box.`,
    );
  } else if (run.iterations >= max_worker_iterations) {
    endTask(tx, task, "failed", `It had no .DONE after ${plural(run.iterations, "iteration")}.`);
  } else {
    const session = assertFound(task.session, "a packet's worker");
    updateSession(tx, session, { session_ref: null });
    post(tx, session, {
      text: "The packet has no .DONE yet. Go on from STATUS.md.",
      isProgress: hasProgressed,
    });
  }
}

function failAndHalt(
  tx: Tx,
  task: Task,
  run: Run,
  state: "paused" | "stopped",
  reason: string,
): void {
  endTask(tx, task, "failed", clip(reason, 1_000));
  halt(tx, getBatch(tx, run.batch), state);
}

export function notePacketEnd(tx: Tx, task: Task): void {
  const run = findRun(tx, task);
  if (!run) return;
  tx.touch("batch", run.batch);
  const batch = getBatch(tx, run.batch);
  const { id } = run.packet;
  if (task.state === "merged")
    record(tx, "batch_changed", `${id} landed on ${batch.branch}.`, { task: task.id });
  if (task.state !== "failed") return;

  record(tx, "batch_changed", `${id} failed: ${task.end_reason}`, { task: task.id });
  const policy = configOf(batch).on_task_failure;
  if (policy !== "skip-dependents") halt(tx, batch, policy === "stop-all" ? "stopped" : "stopping");
}
