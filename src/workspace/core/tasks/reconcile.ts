import type { Tx } from "../../kernel/index.ts";
import { getConversation, hasPending } from "../conversations/index.ts";
import { advanceCollection } from "./collecting.ts";
import { endTask, tidyUp } from "./ending.ts";
import { edgeHolds } from "./graph.ts";
import { advanceIntake } from "./intake.ts";
import { advanceInspection, advancePublishing } from "./publishing.ts";
import { reconcileQueued } from "./queue.ts";
import { advanceRefresh } from "./refreshing.ts";
import { advanceRetargeting } from "./retargeting.ts";
import {
  findTask,
  isOpen,
  isSubmitted,
  listStartedTasks,
  moveTask,
  type Task,
  tasks,
} from "./store.ts";
import { advanceWork } from "./submission.ts";

/** Takes a task as far as its gates. They, and its landing, have reconcilers of their own. */
export function reconcileTask(tx: Tx, id: string): void {
  let task = findTask(tx, id);
  if (!task) return;
  if (task.state === "queued") task = advanceIntake(tx, task);
  if (!isOpen(task)) return tidyUp(tx, task);

  task = advanceRefresh(tx, advancePublishing(tx, advanceRetargeting(tx, task)));
  if (!isOpen(task)) return;
  if (task.state === "queued") return advanceQueued(tx, task);

  if (isSubmitted(task) && !task.is_committing && task.refresh === null) {
    task = hasNewMessages(tx, task) ? moveTask(tx, task, "working") : advanceInspection(tx, task);
  }
  if (task.state === "working") advanceWork(tx, advanceCollection(tx, task));
}

function advanceQueued(tx: Tx, task: Task): void {
  const isReached =
    task.kind === "milestone" && !task.options.is_manual && edgeHolds(tx, task).length === 0;
  if (isReached) endTask(tx, task, "done", "Everything before it has merged.");
  else reconcileQueued(tx, task);
}

function hasNewMessages(tx: Tx, { session }: Task): boolean {
  return session !== null && hasPending(getConversation(tx, session));
}

/** Queued tasks are left out, however many there are: the queue looks at their lanes. */
export function touchTasks(tx: Tx): void {
  const awaitingHost = tasks.list(tx, "WHERE intake IS NOT NULL AND state = 'queued'");
  for (const { id } of [...listStartedTasks(tx), ...awaitingHost]) tx.touch("task", id);
}
