import { addUsage } from "../../../contract/cost.ts";
import type { Usage } from "../../../contract/usage.ts";
import { clipStart, type Tx } from "../../kernel/index.ts";
import { withdrawTaskAsks } from "../asks/index.ts";
import {
  type Conversation,
  type Launch,
  type LaunchEnding,
  updateConversation,
} from "../conversations/index.ts";
import { cancelJob } from "../machines/index.ts";
import { ASKS_ABOUT_A_HEAD, receiveWorktree, requestCollection } from "./collecting.ts";
import { isOpen, isSubmitted, moveTask, subjectOf, updateTask } from "./store.ts";
import { arrivedOn, taskOf } from "./worktree.ts";

export function noteLaunchStart(
  tx: Tx,
  { conversation, launch }: { conversation: Conversation; launch: Launch },
): void {
  if (conversation.place.kind !== "worktree") return;
  const task = taskOf(tx, conversation);
  const { machine, machines } = arrivedOn(task, launch.machine);
  if (conversation.id !== task.session || launch.access === "handoff") {
    updateTask(tx, task, { machine, machines });
    return;
  }
  withdrawTaskAsks(tx, task.id, ASKS_ABOUT_A_HEAD);
  cancelJob(tx, subjectOf(task), "collect");
  moveTask(tx, task, isSubmitted(task) ? "working" : task.state, { machine, machines, turn: null });
}

export function noteLaunchEnd(tx: Tx, { conversation, launch, result }: LaunchEnding): void {
  if (conversation.task === null) return;
  const task = taskOf(tx, conversation);
  tx.touch("task", task.id);
  const isWorker = conversation.id === task.session && launch.access !== "handoff";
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
  if (hasMoved && worktree.has_changes) updateConversation(tx, conversation.id, { idle_turns: 0 });
  receiveWorktree(tx, task, worktree, turn);
}

export function addTaskUsage(
  tx: Tx,
  { conversation, usage }: { conversation: Conversation; usage: Usage },
): void {
  if (conversation.task === null) return;
  const task = taskOf(tx, conversation);
  updateTask(tx, task, { usage: addUsage(task.usage, usage) });
}
