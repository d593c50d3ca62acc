import { table } from "../../storage/table.ts";
import type { Tx } from "./tx.ts";

const state = table<{ key: string; value: unknown }, "key">("state", {
  key: ["key"],
  json: ["value"],
  isCached: true,
});

/** One stored value of the whole workspace, owned by the module that declares it. */
interface Cell<Value> {
  get(tx: Tx): Value;
  set(tx: Tx, value: Value): void;
}

export function cell<Value>(key: string, initial: Value): Cell<Value> {
  return {
    get: (tx) => (state.get(tx, key)?.value ?? initial) as Value,
    set: (tx, value) => void state.put(tx, { key, value }),
  };
}

/** Totals that would otherwise take a scan. */
export function addToCounter(tx: Tx, name: string, amount: number): void {
  if (amount === 0) return;
  tx.sql.run(
    "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value",
    name,
    amount,
  );
}

export function readCounter(tx: Tx, name: string): number {
  return (
    tx.sql.first<{ value: number }>("SELECT value FROM counters WHERE name = ?", name)?.value ?? 0
  );
}
