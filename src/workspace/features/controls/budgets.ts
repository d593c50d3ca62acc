import { dollars } from "../../../contract/cost.ts";
import type { Usage } from "../../../contract/usage.ts";
import { type Ask, raiseAsk, withdrawTaskAsks } from "../../core/asks/index.ts";
import {
  budgetLeft,
  type Conversation,
  hasPending,
  listTaskConversations,
} from "../../core/conversations/index.ts";
import {
  findTask,
  getTask,
  isOpen,
  replyOrDrop,
  type Task,
  updateTask,
} from "../../core/tasks/index.ts";
import {
  addDayCost,
  dayOf,
  type Hold,
  nextTimeOfDay,
  readCounter,
  readSettings,
  record,
  type Stage,
  schedule,
  type Tx,
} from "../../kernel/index.ts";
import { addToNight, night } from "./night.ts";

export function costToday(tx: Tx): number {
  return readCounter(tx, `cost:${dayOf(tx, tx.now)}`);
}

export function dayBudgetHolds(tx: Tx, stage: Stage): Hold | undefined {
  const budget = readSettings(tx).day_budget_usd;
  if (budget === null || stage === "land" || costToday(tx) < budget) return undefined;
  const reason = `Today's budget is spent (${dollars(costToday(tx))} of ${dollars(budget)}). Work goes on at midnight, or when day_budget_usd is raised.`;
  return { kind: "budget", reason };
}

/** Runs as the money is spent, in the middle of turns. */
export function countCost(
  tx: Tx,
  { conversation, usage }: { conversation: Conversation; usage: Usage },
): void {
  const wasHeld = dayBudgetHolds(tx, "launch") !== undefined;
  addDayCost(tx, dayOf(tx, tx.now), usage);
  addToNight(tx, 0, usage);
  const hold = dayBudgetHolds(tx, "launch");
  if (hold && !wasHeld) record(tx, "bound_reached", hold.reason);
  if (budgetLeft(tx, conversation) === 0) tx.touch("budgets");
  wakeAtMidnight(tx);
}

export function listBudgetsLeft(tx: Tx, { task: id }: Pick<Conversation, "task">): number[] {
  const { day_budget_usd, task_budget_usd } = readSettings(tx);
  const task = id !== null && task_budget_usd !== null ? getTask(tx, id) : undefined;
  const current = night.get(tx);
  const bounds = [
    [day_budget_usd, day_budget_usd === null ? 0 : costToday(tx)],
    [current?.max_cost_usd ?? null, current?.cost_usd ?? 0],
    [task ? budgetOf(tx, task) : null, task?.usage.cost_usd ?? 0],
  ] as const;
  return bounds.flatMap(([bound, used]) => (bound === null ? [] : bound - used));
}

function budgetOf(tx: Tx, task: Task): number | null {
  const each = readSettings(tx).task_budget_usd;
  return each === null ? null : each + (task.options.extra_budget_usd ?? 0);
}

export function wakeAtMidnight(tx: Tx): void {
  if (dayBudgetHolds(tx, "launch")) schedule(tx, "everything", "", nextTimeOfDay(tx, 0, 0));
}

function spentBudget(tx: Tx, task: Task): number | null {
  const budget = budgetOf(tx, task);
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
