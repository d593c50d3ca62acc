import { dollars } from "../../../contract/cost.ts";
import type { Hold } from "../../../contract/holds.ts";
import { type Ask, raiseAsk, withdrawTaskAsks } from "../../core/asks/index.ts";
import { renewBudget, spentBudget } from "../../core/bounds/index.ts";
import { hasPending, listTaskSessions, type Session } from "../../core/sessions/index.ts";
import { getTask, type Task, taskOf } from "../../core/tasks/index.ts";
import { replyOrDrop } from "../../core/work/index.ts";
import { readSettings, type Tx } from "../../kernel/index.ts";

export function taskBudgetHolds(tx: Tx, { task: id }: Session): Hold | undefined {
  if (id === null || readSettings(tx).task_budget_usd === null) return undefined;
  const task = getTask(tx, id);
  const budget = spentBudget(tx, task);
  if (budget === null) return undefined;
  return {
    kind: "budget",
    reason: `It has spent its budget (${dollars(task.usage.cost_usd)} of ${dollars(budget)}).`,
  };
}

/** The owner is asked only when the task really needs another turn. */
export function askForBudget(tx: Tx, task: Task): void {
  const { id } = task;
  if (task.usage.cost_usd === 0) return;
  const budget = spentBudget(tx, task);
  const needsTurn = () =>
    listTaskSessions(tx, id).some(
      (each) => each.state === "open" && each.launch === null && hasPending(each),
    );
  if (budget === null || !needsTurn()) return withdrawTaskAsks(tx, id, ["budget"]);
  raiseAsk(tx, {
    key: `budget:${id}:${budget}`,
    kind: "budget",
    task: id,
    title: `${task.name} has spent its budget of ${dollars(budget)}`,
    detail: `It has cost ${dollars(task.usage.cost_usd)} and needs another turn. Approve or reply to give it one more budget, or decline to drop it.`,
  });
}

export function answerBudgetAsk(tx: Tx, ask: Ask): void {
  const task = taskOf(tx, ask);
  renewBudget(tx, task);
  replyOrDrop(tx, task, ask);

  for (const { id } of listTaskSessions(tx, task.id)) tx.touch("session", id);
}
