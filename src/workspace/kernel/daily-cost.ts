import type { Cost } from "../../contract/usage.ts";
import { addToCounter, readCounter } from "./state.ts";
import type { Tx } from "./tx.ts";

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
