import { WorktreeState, withFork } from "../../../contract/jobs/index.ts";
import { assertFound, type Tx } from "../../kernel/index.ts";
import { type AskKind, withdrawTaskAsks } from "../asks/index.ts";
import { runJob } from "../machines/index.ts";
import { getSession, post, takePending, updateSession } from "../sessions/index.ts";
import {
  isSubmitted,
  moveTask,
  subjectOf,
  type Task,
  type Turn,
  updateTask,
} from "../tasks/index.ts";
import { worktreeNeeds } from "./repository.ts";
import { checkpointBranch, withCheckpoint, worktreePlace } from "./worktree.ts";

/** These lose their point once the worktree is about to give another head. */
export const ASKS_ABOUT_A_HEAD: readonly AskKind[] = [
  "no_change",
  "unchanged",
  "unchanged_again",
  "blocked",
  "idle",
  "uncommitted",
  "merge",
  "still_failing",
  "push",
  "edits",
];

/** Takes in what a host says of a task's worktree, after a launch or without one. */
export function receiveWorktree(
  tx: Tx,
  task: Task,
  worktree: WorktreeState,
  turn: Pick<Turn, "id" | "reply" | "is_last"> | null,
): Task {
  const { head: sha, checkpoint, has_changes, uncommitted, ignored } = worktree;
  const isShared = checkpoint !== null && sha !== task.published;
  const shared = isShared ? withCheckpoint(task, checkpoint) : undefined;
  return updateTask(tx, task, {
    left_at: sha,
    synced: worktree.synced ?? task.synced,
    forks: withFork(task.forks, worktree.merge_base),
    ...(sha !== task.head?.sha && { head: { sha, branch: task.branch } }),
    ...(shared && {
      checkpoints: shared.checkpoints,
      head: { sha, branch: checkpointBranch(task) },
    }),
    ...(turn && {
      turn: {
        id: turn.id,
        reply: turn.reply,
        is_last: turn.is_last,
        has_changes,
        uncommitted,
        ignored,
      },
      receive_base: false,
      commit_refusals: uncommitted ? task.commit_refusals + 1 : 0,
    }),
  });
}

/** Sends what the worktree holds now through the gates, as if a turn had ended, but with no agent. */
export function requestCollection(
  tx: Tx,
  task: Task,
  turn: Partial<Pick<Turn, "id" | "reply" | "is_last">> = {},
): Task {
  withdrawTaskAsks(tx, task.id, ASKS_ABOUT_A_HEAD);
  tx.touch("task", task.id);
  const unknown = { id: tx.newId(), reply: "", has_changes: false, uncommitted: null };
  const state = isSubmitted(task) ? "working" : task.state;
  return moveTask(tx, task, state, { turn: { ...unknown, ...turn, needs_collecting: true } });
}

export function advanceCollection(tx: Tx, task: Task): Task {
  const { turn, session } = task;
  if (!turn?.needs_collecting || session === null) return task;
  const worker = getSession(tx, session);
  if (worker.launch !== null || task.publishing !== null) return task;
  if (task.machine === null) {
    // Only a launch chooses the machine for a worktree.
    post(tx, session, {
      text: "Someone changed your branch. Check that the whole still works, and end your turn.",
    });
    return updateTask(tx, task, { turn: null });
  }
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "collect",
    key: `${turn.id} ${task.base} ${task.machine}`,
    needs: worktreeNeeds(tx, task),
    spec: () => ({ place: worktreePlace(tx, task), needs_checkpoint: false }),
  });
  if (!result) return task;
  if (turn.is_last) {
    takePending(tx, worker);
    updateSession(tx, session, { is_stopped: false });
  }
  return receiveWorktree(tx, task, result.worktree, turn);
}

/** Takes in a worktree whose work was pushed to a checkpoint, for another machine to go on from. */
export function receiveCheckpoint(tx: Tx, task: Task, worktree: WorktreeState): Task {
  const collected = receiveWorktree(tx, task, worktree, null);
  const saved = withCheckpoint(collected, assertFound(worktree.checkpoint, "a checkpoint"));
  // A submitted head stays the task's own, at the branch where the gates know it.
  const isPublished = worktree.checkpoint === task.published;
  return updateTask(tx, collected, isPublished ? { checkpoints: saved.checkpoints } : saved);
}
