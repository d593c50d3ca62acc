import { addUsage, dollars } from "../../../contract/cost.ts";
import type { Hold } from "../../../contract/holds.ts";
import type { Usage } from "../../../contract/usage.ts";
import { table } from "../../../storage/table.ts";
import {
  dayOf,
  nextTimeOfDay,
  readCounter,
  readSettings,
  record,
  schedule,
  type Tx,
} from "../../kernel/index.ts";
import { getTask, type Task, updateTask } from "../tasks/index.ts";
import { addToNight, night } from "./night.ts";
import { addDayCost, countSpending } from "./spending.ts";

/** What a task had cost when the owner last gave it one more budget. */
const renewals = table<{ task: string; spent_usd: number }, "task">("budget_renewals", {
  key: ["task"],
  isCached: true,
});

export function costToday(tx: Tx): number {
  return readCounter(tx, `cost:${dayOf(tx, tx.now)}`);
}

export function dayBudgetHold(tx: Tx): Hold | undefined {
  const budget = readSettings(tx).day_budget_usd;
  if (budget === null || costToday(tx) < budget) return undefined;
  const reason = `Today's budget is spent (${dollars(costToday(tx))} of ${dollars(budget)}). Work goes on at midnight, or when the day's budget is raised.`;
  return { kind: "budget", reason };
}

/** Runs as the money is spent, in the middle of turns. */
export function countCost(tx: Tx, id: string | null, usage: Usage): void {
  const wasHeld = dayBudgetHold(tx) !== undefined;
  addDayCost(tx, dayOf(tx, tx.now), usage);
  addToNight(tx, 0, usage);
  countSpending(tx, usage);
  const task = id === null ? undefined : getTask(tx, id);
  if (task) updateTask(tx, task, { usage: addUsage(task.usage, usage) });
  const hold = dayBudgetHold(tx);
  if (hold && !wasHeld) record(tx, "bound_reached", hold.reason);
  if (budgetLeft(tx, { task: id }) === 0) tx.touch("budgets");
  wakeAtMidnight(tx);
}

/** What an agent may still spend. Null when no bound applies. */
export function budgetLeft(tx: Tx, { task: id }: { task: string | null }): number | null {
  const { day_budget_usd, task_budget_usd } = readSettings(tx);
  const task = id !== null && task_budget_usd !== null ? getTask(tx, id) : undefined;
  const current = night.get(tx);
  const bounds = [
    [day_budget_usd, day_budget_usd === null ? 0 : costToday(tx)],
    [current?.max_cost_usd ?? null, current?.cost_usd ?? 0],
    [task ? budgetOf(tx, task) : null, task?.usage.cost_usd ?? 0],
  ] as const;
  const left = bounds.flatMap(([bound, used]) => (bound === null ? [] : bound - used));
  return left.length === 0 ? null : Math.max(0, Math.min(...left));
}

function budgetOf(tx: Tx, task: Task): number | null {
  const each = readSettings(tx).task_budget_usd;
  return each === null ? null : each + (renewals.get(tx, task.id)?.spent_usd ?? 0);
}

export function renewBudget(tx: Tx, task: Task): void {
  renewals.put(tx, { task: task.id, spent_usd: task.usage.cost_usd });
}

export function wakeAtMidnight(tx: Tx): void {
  if (dayBudgetHold(tx)) schedule(tx, "bounds_changed", "", nextTimeOfDay(tx, 0, 0));
}

export function spentBudget(tx: Tx, task: Task): number | null {
  const budget = budgetOf(tx, task);
  return budget !== null && task.usage.cost_usd >= budget ? budget : null;
}
