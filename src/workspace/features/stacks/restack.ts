import { table } from "../../../storage/table.ts";
import { raiseAsk, withdrawTaskAsks } from "../../core/asks/index.ts";
import { getSession, isIdle } from "../../core/sessions/index.ts";
import { baseOf, isOpen, isSubmitted, type Task } from "../../core/tasks/index.ts";
import {
  findRevision,
  findStackParent,
  listDependants,
  rebaseOnto,
  requestRefresh,
} from "../../core/work/index.ts";
import type { Tx } from "../../kernel/index.ts";

/** The last head of its parent that a child was moved to. */
const restacks = table<{ task: string; tip: string }, "task">("restacks", { key: ["task"] });

function orphanKey(child: Task, parent: Task): string {
  return `orphan:${child.id}:${parent.ended_at}`;
}

/** Keeps a child on top of its parent, and moves it to the parent's base once that has ended. */
export function restack(tx: Tx, child: Task): void {
  const parent = findStackParent(tx, child);
  if (!parent || !isSubmitted(child) || child.refresh !== null || child.is_committing) return;
  if (child.session !== null && !isIdle(getSession(tx, child.session))) return;
  const revision = findRevision(tx, child);
  if (!revision) return;

  if (child.base !== parent.branch) return;

  if (isOpen(parent)) {
    const tip = parent.published;
    const isSettled = tip === revision.facts.merge_base || tip === restacks.get(tx, child.id)?.tip;
    if (tip === null || isSettled || revision.conflicts !== null) return;
    restacks.put(tx, { task: child.id, tip });
    requestRefresh(tx, child, "rebase");
  } else if (parent.state === "merged" || isExcused(tx, child, parent)) {
    moveOffParent(tx, child, parent);
  }
}

function isExcused(tx: Tx, child: Task, parent: Task): boolean {
  const ask = raiseAsk(tx, {
    key: orphanKey(child, parent),
    kind: "orphan",
    task: child.id,
    title: `${child.name} is stacked on ${parent.name}, which ended ${parent.state}`,
    detail: `Approve to move only its own commits onto ${parent.base}, reply to tell its agent, or decline to drop it.`,
  });
  return ask.answer === "approve" || ask.answer === "reply";
}

function moveOffParent(tx: Tx, child: Task, parent: Task): void {
  if (rebaseOnto(tx, child, baseOf(parent))) tx.touch("task", parent.id);
}

export function withdrawOrphanAsks(tx: Tx, parent: Task): void {
  for (const { task } of listDependants(tx, parent.id)) withdrawTaskAsks(tx, task, ["orphan"]);
}
