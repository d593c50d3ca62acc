import { redact } from "../../../contract/redact.ts";
import type { Outcome } from "../../../contract/views/tasks.ts";
import { short } from "../../../contract/words.ts";
import { clip, hook, record, type Tx } from "../../kernel/index.ts";
import { withdrawTaskAsks } from "../asks/index.ts";
import { cancelJobs } from "../machines/index.ts";
import { closeSession, listTaskSessions, post, reopenSession } from "../sessions/index.ts";
import { moveTask, subjectOf, type Task, type TaskChanges } from "../tasks/index.ts";
import { listEdges, touchDependants, withdrawNeedlessAsk } from "./graph.ts";
import { noteOutcome, outcomes } from "./outcomes.ts";
import { releaseSlot } from "./queue.ts";
import { creditOf } from "./requesters.ts";

export const taskEnded = hook<Task>();
export function endTask(
  tx: Tx,
  task: Task,
  outcome: Outcome,
  reason: string | null,
  changes: TaskChanges = {},
): Task {
  const ended = moveTask(tx, releaseSlot(tx, task), outcome, {
    ...changes,
    ended_at: tx.now,
    end_reason: reason && clip(redact(reason), 2_000),
    is_committing: false,
    publishing: null,
    refresh: null,
  });
  cancelJobs(tx, subjectOf(task));
  withdrawTaskAsks(tx, task.id);
  for (const { id } of listTaskSessions(tx, task.id)) closeSession(tx, id);
  for (const edge of listEdges(tx, task.id)) withdrawNeedlessAsk(tx, edge.needs);
  touchDependants(tx, task);
  if (task.published !== null) tx.touch("remote", task.project);

  const about = { task: task.id };
  if (outcome === "merged") {
    record(
      tx,
      "task_merged",
      `${task.name} merged into ${task.base} as ${short(ended.merged_sha ?? "")}. ${creditOf(tx, ended)}`.trim(),
      about,
    );
  } else {
    record(tx, "task_ended", `${task.name} ended ${outcome}${reason ? `: ${reason}` : "."}`, about);
  }
  taskEnded.run(tx, ended);
  return ended;
}

/** Its base has all of its change already, so there is nothing to merge and nothing to miss. */
export function endRedundant(tx: Tx, task: Task): Task {
  const ended = endTask(tx, task, "done", `${task.base} already has all of its change.`);
  noteOutcome(tx, ended, { is_redundant: true });
  return ended;
}

/** Puts a task that ended unmerged back in the queue, with its session and its work. */
export function reviveTask(tx: Tx, task: Task, message: string, changes: TaskChanges = {}): Task {
  withdrawTaskAsks(tx, task.id);
  cancelJobs(tx, subjectOf(task));
  outcomes.delete(tx, { task: task.id });
  const revived = moveTask(tx, task, "queued", {
    ...changes,
    ended_at: null,
    end_reason: null,

    is_archived: false,
    haste: null,
    turn: null,
    commit_refusals: 0,
    push_refusals: 0,

    // Its pull request was closed, so its next head opens a new one.
    pull: null,
    // With no agent to make a head, it has to read its pull request again.
    ...(task.kind === "external" &&
      task.pull_number !== null && { intake: { kind: "pull", number: task.pull_number } }),
  });
  if (task.session !== null) {
    reopenSession(tx, task.session, "dormant");
    post(tx, task.session, { text: message });
  }
  touchDependants(tx, task);

  return revived;
}
