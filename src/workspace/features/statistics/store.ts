import { addCost, NO_USAGE } from "../../../contract/cost.ts";
import type { Event } from "../../../contract/events.ts";
import { DAY_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { Cost, Usage } from "../../../contract/usage.ts";
import { table } from "../../../storage/table.ts";
import { getTask, type Task } from "../../core/tasks/index.ts";
import { addToCounter, dayOf, type Tx } from "../../kernel/index.ts";

interface Ending {
  readonly outcome: "merged" | "failed";
  readonly at: number;
  readonly task: string;
}

/** Tasks by when they ended, which the tasks' own indexes cannot give. */
const endings = table<Ending, "outcome" | "at" | "task">("endings", {
  key: ["outcome", "at", "task"],
});

const KEPT_MS = 90 * DAY_MS;

export function countEvent(tx: Tx, { type, task, at }: Event): void {
  if (type === "gate_failed") addToCounter(tx, `gate_failures:${dayOf(tx, at)}`, 1);
  if (task === null) return;
  if (type === "task_merged") {
    addToCounter(tx, `merges:${dayOf(tx, at)}`, 1);
    endings.put(tx, { outcome: "merged", at, task });
  }
  if (type === "task_ended" && getTask(tx, task).state === "failed") {
    endings.put(tx, { outcome: "failed", at, task });
  }
}

export function countSpending(tx: Tx, { usage }: { usage: Usage }): void {
  const { cost_usd, estimated_usd = 0, unpriced_turns = 0 } = usage;
  if (cost_usd === 0 && unpriced_turns === 0) return;
  tx.sql.run(
    `INSERT INTO spending VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
     SET cost_usd = cost_usd + ?2, estimated_usd = estimated_usd + ?3, unpriced_turns = unpriced_turns + ?4`,
    Math.floor(tx.now / MINUTE_MS),
    cost_usd,
    estimated_usd,
    unpriced_turns,
  );
}

export function spentSince(tx: Tx, since: number): Cost {
  const query = `SELECT total(cost_usd) AS cost_usd, total(estimated_usd) AS estimated_usd, total(unpriced_turns) AS unpriced_turns
    FROM spending WHERE minute >= ?`;
  return addCost(
    NO_USAGE,
    tx.sql.first<Required<Cost>>(query, Math.floor(since / MINUTE_MS)) ?? NO_USAGE,
  );
}

export function countEnded(tx: Tx, outcome: Ending["outcome"], since: number): number {
  return endings.count(tx, "WHERE outcome = ? AND at >= ?", outcome, since);
}

/** Newest first. One that has been brought back since is left out. */
export function listEnded(
  tx: Tx,
  outcome: Ending["outcome"],
  since: number,
  limit: number,
): Task[] {
  const found = endings.list(
    tx,
    "WHERE outcome = ? AND at >= ? ORDER BY at DESC LIMIT ?",
    outcome,
    since,
    limit,
  );
  const ids = new Set(found.map(({ task }) => task));
  return [...ids].map((id) => getTask(tx, id)).filter(({ state }) => state === outcome);
}

export function forgetOldDetail(tx: Tx): void {
  const keptFrom = tx.now - KEPT_MS;
  endings.remove(tx, "WHERE outcome IN ('merged', 'failed') AND at < ?", keptFrom);
  tx.sql.run("DELETE FROM spending WHERE minute < ?", keptFrom / MINUTE_MS);
}

/** The sum of a daily counter over every day. */
export function sumOfDays(tx: Tx, counter: string): number {
  const query =
    "SELECT total(value) AS sum FROM counters WHERE name > ?1 || ':' AND name < ?1 || ';'";
  return tx.sql.first<{ sum: number }>(query, counter)?.sum ?? 0;
}
