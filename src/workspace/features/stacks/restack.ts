import { type Ask, listTaskAsks, raiseAsk, withdrawAsk } from "../../core/asks/index.ts";
import { getConversation, isIdle } from "../../core/conversations/index.ts";
import {
  baseOf,
  findRevision,
  findStackParent,
  getTask,
  isOpen,
  isSubmitted,
  listDependants,
  replyOrDrop,
  requestRefresh,
  retargetPull,
  type Task,
  updateTask,
} from "../../core/tasks/index.ts";
import type { Hold, Tx } from "../../kernel/index.ts";

function orphanKey(child: Task, parent: Task): string {
  return `orphan:${child.id}:${parent.ended_at}`;
}

/** Keeps a child on top of its parent, and moves it to the parent's base once that has ended. */
export function restack(tx: Tx, child: Task): void {
  const parent = findStackParent(tx, child);
  if (!parent || !isSubmitted(child) || child.refresh !== null || child.is_committing) return;
  if (child.session !== null && !isIdle(getConversation(tx, child.session))) return;
  const revision = findRevision(tx, child);
  if (!revision) return;

  if (child.base !== parent.branch) return;

  if (isOpen(parent)) {
    const tip = parent.published;
    const isSettled = tip === revision.facts.merge_base || tip === child.options.restacked_for;
    if (tip === null || isSettled || revision.conflicts !== null) return;
    const options = { ...child.options, restacked_for: tip };
    requestRefresh(tx, updateTask(tx, child, { options }), "rebase");
  } else if (parent.state === "merged" || isExcused(tx, child, parent)) {
    moveOffParent(tx, child, parent);
  }
}

function isExcused(tx: Tx, child: Task, parent: Task): boolean {
  const ask = raiseAsk(tx, {
    key: orphanKey(child, parent),
    kind: "dependency",
    task: child.id,
    title: `${child.name} is stacked on ${parent.name}, which ended ${parent.state}`,
    detail: `Approve to move only its own commits onto ${parent.base}, reply to tell its agent, or decline to drop it.`,
  });
  return ask.answer === "approve" || ask.answer === "reply";
}

/** Retarget first: a forge closes a pull request whose base branch is deleted. */
function moveOffParent(tx: Tx, child: Task, parent: Task): void {
  const base = baseOf(parent);
  if (!retargetPull(tx, child, base)) return;
  requestRefresh(tx, updateTask(tx, child, { base }), "rebase");
  tx.touch("remote", child.project);
  tx.touch("task", parent.id);
}

/** A parent's branch is deleted last, when no child builds on it any more. */
export function childrenHold(tx: Tx, parent: Task): Hold | undefined {
  if (parent.group_id === null) return undefined;
  const children = listDependants(tx, parent.id)
    .filter(({ is_stacked }) => is_stacked)
    .map(({ task }) => getTask(tx, task));
  const child = children.find((each) => isOpen(each) && each.base === parent.branch);
  return child && { kind: "stack", reason: `${child.name} still builds on its branch.` };
}

export function answerOrphanAsk(tx: Tx, ask: Ask): void {
  if (ask.key.startsWith("orphan:") && ask.task !== null)
    replyOrDrop(tx, getTask(tx, ask.task), ask);
}

export function withdrawOrphanAsks(tx: Tx, parent: Task): void {
  for (const { task } of listDependants(tx, parent.id)) {
    for (const ask of listTaskAsks(tx, task))
      if (ask.key.startsWith("orphan:")) withdrawAsk(tx, ask);
  }
}
