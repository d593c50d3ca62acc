import { addCost, NO_USAGE } from "../../../contract/cost.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import type { Cost, Usage } from "../../../contract/usage.ts";
import { addToCounter, readCounter, type Tx } from "../../kernel/index.ts";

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

export function spentSince(tx: Tx, since: number): Cost {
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
