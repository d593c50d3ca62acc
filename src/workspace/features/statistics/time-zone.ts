import { MINUTE_MS } from "../../../contract/limits.ts";
import { addToCounter, daysIn, readCounter, readSettings, type Tx } from "../../kernel/index.ts";

/** Every zone's midnight falls on a quarter of an hour. */
const QUARTER_MS = 15 * MINUTE_MS;
/** Less than this is what adding up fractions of a dollar leaves over. */
const ROUNDING = 1e-9;

const spent = (column: string): string =>
  `SELECT minute * ${MINUTE_MS} AS at, ${column} AS amount FROM spending`;

/** For each daily counter, when its amounts were added, as far back as that is kept. */
const DETAIL = {
  merges: "SELECT at, 1 AS amount FROM endings WHERE outcome = 'merged'",
  gate_failures: "SELECT at, 1 AS amount FROM events WHERE type = 'gate_failed'",
  cost: spent("cost_usd"),
  estimated: spent("estimated_usd"),
  unpriced: spent("unpriced_turns"),
};

/**
 * Moves what was counted to the days on which it falls in the new time zone. So the day's budget
 * is measured from the new midnight, and no total changes.
 */
export function recountDays(tx: Tx, formerZone: string): void {
  const zone = readSettings(tx).time_zone;
  if (zone === formerZone) return;
  const [formerDayOf, dayOf] = [daysIn(formerZone), daysIn(zone)];

  for (const [counter, detail] of Object.entries(DETAIL)) {
    const quarters = tx.sql.all<{ start: number; amount: number }>(
      `SELECT at - at % ${QUARTER_MS} AS start, total(amount) AS amount FROM (${detail})
       WHERE amount > 0 GROUP BY start`,
    );
    for (const { start, amount } of quarters)
      move(tx, `${counter}:${formerDayOf(start)}`, `${counter}:${dayOf(start)}`, amount);
  }
}

/** A day never gives more than it has, as it would if it was counted in yet another zone. */
function move(tx: Tx, from: string, to: string, amount: number): void {
  if (from === to) return;
  const held = readCounter(tx, from);
  const moved = held - amount < ROUNDING ? held : amount;
  addToCounter(tx, from, -moved);
  addToCounter(tx, to, moved);
}
