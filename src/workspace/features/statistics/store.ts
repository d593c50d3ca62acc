import type { Event } from "../../../contract/events.ts";
import { DAY_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { forgetSpending } from "../../core/bounds/index.ts";
import { getTask, type Task } from "../../core/tasks/index.ts";
import { addToCounter, dayOf, inSight, type Tx } from "../../kernel/index.ts";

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

const PROJECT_OF_ENDING = "(SELECT project FROM tasks WHERE id = task)";

export function countEnded(tx: Tx, outcome: Ending["outcome"], since: number): number {
  return endings.count(
    tx,
    `WHERE outcome = ? AND at >= ? AND ${inSight(tx, PROJECT_OF_ENDING)}`,
    outcome,
    since,
  );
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
    `WHERE outcome = ? AND at >= ? AND ${inSight(tx, PROJECT_OF_ENDING)} ORDER BY at DESC LIMIT ?`,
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
  forgetSpending(tx, keptFrom);
}

/** The sum of a daily counter over every day. */
export function sumOfDays(tx: Tx, counter: string): number {
  const query =
    "SELECT total(value) AS sum FROM counters WHERE name > ?1 || ':' AND name < ?1 || ';'";
  return tx.sql.first<{ sum: number }>(query, counter)?.sum ?? 0;
}
