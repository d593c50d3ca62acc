import { type Ask, raiseAsk, withdrawTaskAsks } from "../../core/asks/index.ts";
import type { Conversation, LaunchEnding } from "../../core/conversations/index.ts";
import { hasPending, listTaskConversations } from "../../core/conversations/index.ts";
import {
  findTask,
  getTask,
  isOpen,
  replyOrDrop,
  type Task,
  updateTask,
} from "../../core/tasks/index.ts";
import {
  addToCounter,
  dayOf,
  dollars,
  type Hold,
  nextTimeOfDay,
  readCounter,
  readSettings,
  record,
  type Stage,
  schedule,
  type Tx,
} from "../../kernel/index.ts";
import { addToNight } from "./night.ts";

export function costToday(tx: Tx): number {
  return readCounter(tx, `cost:${dayOf(tx, tx.now)}`);
}

export function dayBudgetHolds(tx: Tx, stage: Stage): Hold | undefined {
  const budget = readSettings(tx).day_budget_usd;
  if (budget === null || stage === "land" || costToday(tx) < budget) return undefined;
  const reason = `Today's budget is spent (${dollars(costToday(tx))} of ${dollars(budget)}). Work goes on at midnight, or when day_budget_usd is raised.`;
  return { kind: "budget", reason };
}

/** Each launch reports only what it used itself, so a resumed conversation is never counted twice. */
export function countCost(tx: Tx, { result: { usage } }: LaunchEnding): void {
  if (usage.cost_usd === 0) return;
  const wasHeld = dayBudgetHolds(tx, "launch") !== undefined;
  addToCounter(tx, `cost:${dayOf(tx, tx.now)}`, usage.cost_usd);
  addToNight(tx, 0, usage.cost_usd);

  const hold = dayBudgetHolds(tx, "launch");
  if (hold && !wasHeld) record(tx, "bound_reached", hold.reason);
  wakeAtMidnight(tx);
}

export function wakeAtMidnight(tx: Tx): void {
  if (dayBudgetHolds(tx, "launch")) schedule(tx, "everything", "", nextTimeOfDay(tx, 0, 0));
}

function spentBudget(tx: Tx, task: Task): number | null {
  const each = readSettings(tx).task_budget_usd;
  const budget = each === null ? null : each + (task.options.extra_budget_usd ?? 0);
  return budget !== null && task.usage.cost_usd >= budget ? budget : null;
}

export function taskBudgetHolds(tx: Tx, { task: id }: Conversation): Hold | undefined {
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
export function askForBudget(tx: Tx, id: string): void {
  const task = findTask(tx, id);
  if (!task || !isOpen(task) || task.usage.cost_usd === 0) return;
  const budget = spentBudget(tx, task);
  const needsTurn = () =>
    listTaskConversations(tx, id).some(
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
  if (ask.kind !== "budget" || ask.task === null) return;
  const task = getTask(tx, ask.task);
  replyOrDrop(
    tx,
    updateTask(tx, task, { options: { ...task.options, extra_budget_usd: task.usage.cost_usd } }),
    ask,
  );
  for (const { id } of listTaskConversations(tx, task.id)) tx.touch("conversation", id);
}
