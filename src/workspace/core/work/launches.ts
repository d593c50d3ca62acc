import { clipStart, type Tx } from "../../kernel/index.ts";
import { withdrawTaskAsks } from "../asks/index.ts";
import { cancelJob } from "../machines/index.ts";
import { type Launch, type LaunchEnding, type Session, updateSession } from "../sessions/index.ts";
import { isOpen, isSubmitted, moveTask, subjectOf, taskOf, updateTask } from "../tasks/index.ts";
import { ASKS_ABOUT_A_HEAD, receiveWorktree, requestCollection } from "./collecting.ts";
import { arrivedOn } from "./worktree.ts";

export function noteLaunchStart(
  tx: Tx,
  { session, launch }: { session: Session; launch: Launch },
): void {
  if (session.place.kind !== "worktree") return;
  const task = taskOf(tx, session);
  const { machine, machines } = arrivedOn(task, launch.machine);
  if (session.id !== task.session || launch.access === "handoff") {
    updateTask(tx, task, { machine, machines });
    return;
  }
  withdrawTaskAsks(tx, task.id, ASKS_ABOUT_A_HEAD);
  cancelJob(tx, subjectOf(task), "collect");
  moveTask(tx, task, isSubmitted(task) ? "working" : task.state, { machine, machines, turn: null });
}

export function noteLaunchEnd(tx: Tx, { session, launch, result }: LaunchEnding): void {
  if (session.task === null) return;
  const task = taskOf(tx, session);
  tx.touch("task", task.id);
  const isWorker = session.id === task.session && launch.access !== "handoff";
  // A launch that was superseded by a move says nothing about the worktree of today.
  if (!isWorker || launch.machine !== task.machine) return;

  const { worktree } = result;
  const isComplete = result.outcome === "completed" && !task.turn?.is_last;
  const turn = isComplete ? { id: launch.id, reply: clipStart(result.reply, 4_000) } : null;
  if (!worktree) {
    if (turn && isOpen(task)) requestCollection(tx, task, turn);
    return;
  }
  const hasMoved = worktree.head !== task.head?.sha;
  if (hasMoved && worktree.has_changes) updateSession(tx, session.id, { idle_turns: 0 });
  receiveWorktree(tx, task, worktree, turn);
}
