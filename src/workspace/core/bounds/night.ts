import { addCost, dollars, NO_USAGE } from "../../../contract/cost.ts";
import type { Hold } from "../../../contract/holds.ts";
import type { Cost } from "../../../contract/usage.ts";
import type { Night } from "../../../contract/views/settings.ts";
import { plural } from "../../../contract/words.ts";
import { cell, clockTime, record, schedule, type Tx } from "../../kernel/index.ts";
import { machines } from "../machines/index.ts";
import { type Task, tasks } from "../tasks/index.ts";

export const night = cell<Night | null>("night", null);

/** The tasks that waited for approval when the night began. The owner may be holding them back. */
export const leftWaiting = cell<readonly string[]>("night_left_waiting", []);

/** Read from the figures themselves, so no start or merge can slip in before a timer fires. */
function reachedBound(
  tx: Tx,
  { until_at, merges, max_merges, cost_usd, max_cost_usd }: Night,
): string | null {
  if (max_merges !== null && merges >= max_merges)
    return `The night reached its bound of ${plural(max_merges, "merge")}.`;
  if (max_cost_usd !== null && cost_usd >= max_cost_usd) {
    return `The night reached its cost bound: ${dollars(cost_usd)} of ${dollars(max_cost_usd)}.`;
  }
  return tx.now >= until_at ? `The night ended at ${clockTime(tx, until_at)}.` : null;
}

export function nightHolds(tx: Tx): Hold | undefined {
  const current = night.get(tx);
  const bound = current && reachedBound(tx, current);
  return bound ? { kind: "night", reason: `${bound} \`sluice night --end\` goes on.` } : undefined;
}

/** Only Sluice's own tasks, and not one that the owner disarmed by hand or left waiting. */
export function nightArms(tx: Tx, task: Task): string | undefined {
  if (!night.get(tx) || task.kind !== "work" || task.is_disarmed) return undefined;
  return leftWaiting.get(tx).includes(task.id) ? undefined : "the night";
}

/** Merges that are under way count already, since several bases can land at once. */
export function mergesLeft(tx: Tx): number {
  const current = night.get(tx);
  if (current === null || current.max_merges === null) return Number.POSITIVE_INFINITY;
  return (
    current.max_merges -
    current.merges -
    tasks.count(tx, "WHERE state = 'landing' AND is_committing")
  );
}

export function addToNight(tx: Tx, merges: number, cost: Cost = NO_USAGE): void {
  const current = night.get(tx);
  if (!current || (merges === 0 && cost.cost_usd === 0 && !cost.unpriced_turns)) return;
  night.set(tx, { ...current, merges: current.merges + merges, ...addCost(current, cost) });
  tx.touch("night");
}

export function nightLeftMs(tx: Tx): number {
  const current = night.get(tx);
  return current?.stopped_by === null ? Math.max(0, current.until_at - tx.now) : 0;
}

/** Hosts keep their machines awake for as long as a night runs. */
export function tellHosts(tx: Tx): void {
  for (const { id } of machines.list(tx, "WHERE state = 'reachable'")) tx.effects.rings.add(id);
}

export function reconcileNight(tx: Tx): void {
  const current = night.get(tx);
  if (!current || current.stopped_by !== null) return;
  const stopped_by = reachedBound(tx, current);
  if (stopped_by === null) return schedule(tx, "night", "", current.until_at);
  night.set(tx, { ...current, stopped_by });
  tellHosts(tx);
  record(tx, "bound_reached", `${stopped_by} Starts and merges have stopped.`);
  tx.touch("bounds_changed");
}
