import { addCost, NO_USAGE } from "../../../contract/cost.ts";
import { DAY_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { Cost, Usage } from "../../../contract/usage.ts";
import {
  addToCounter,
  dayOf,
  inSight,
  nextTimeOfDay,
  readCounter,
  sightOf,
  type Tx,
} from "../../kernel/index.ts";

const MOST_TURNS_ADDED = 10_000;

/** Days are named as `dayOf` names them. */
export function readDayCost(tx: Tx, day: string): Cost {
  return {
    cost_usd: readCounter(tx, `cost:${day}`),
    estimated_usd: readCounter(tx, `estimated:${day}`) || undefined,
    unpriced_turns: readCounter(tx, `unpriced:${day}`) || undefined,
  };
}

export function addDayCost(
  tx: Tx,
  day: string,
  { cost_usd, estimated_usd = 0, unpriced_turns = 0 }: Cost,
): void {
  addToCounter(tx, `cost:${day}`, cost_usd);
  addToCounter(tx, `estimated:${day}`, estimated_usd);
  addToCounter(tx, `unpriced:${day}`, unpriced_turns);
}

export function countSpending(tx: Tx, usage: Usage): void {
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

/** Totals are kept for the whole workspace, so those of some projects are added up from their turns. */
function spentInSight(tx: Tx, since: number): Cost {
  const query = `SELECT turn.usage FROM (SELECT session, usage, started_at FROM launches ORDER BY rowid DESC LIMIT ?) turn
    JOIN sessions ON sessions.id = turn.session WHERE started_at >= ? AND ${inSight(tx)}`;
  return tx.sql
    .all<{ usage: string }>(query, MOST_TURNS_ADDED, since)
    .reduce<Cost>((sum, { usage }) => addCost(sum, JSON.parse(usage)), addCost(NO_USAGE, NO_USAGE));
}

export function seenCostToday(tx: Tx): Cost {
  if (sightOf(tx) === null) return readDayCost(tx, dayOf(tx, tx.now));
  return spentInSight(tx, nextTimeOfDay(tx, 0, 0, tx.now - DAY_MS));
}

/** In the projects that the caller may see. */
export function spentSince(tx: Tx, since: number): Cost {
  if (sightOf(tx) !== null) return spentInSight(tx, since);
  const query = `SELECT total(cost_usd) AS cost_usd, total(estimated_usd) AS estimated_usd, total(unpriced_turns) AS unpriced_turns
    FROM spending WHERE minute >= ?`;
  return addCost(
    NO_USAGE,
    tx.sql.first<Required<Cost>>(query, Math.floor(since / MINUTE_MS)) ?? NO_USAGE,
  );
}

export function forgetSpending(tx: Tx, before: number): void {
  tx.sql.run("DELETE FROM spending WHERE minute < ?", before / MINUTE_MS);
}
