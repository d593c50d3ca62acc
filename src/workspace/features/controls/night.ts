import { addCost, describeCost, dollars, NO_USAGE } from "../../../contract/cost.ts";
import * as operations from "../../../contract/operations/controls.ts";
import type { Cost } from "../../../contract/usage.ts";
import type { Night } from "../../../contract/views/settings.ts";
import { awaitsApproval } from "../../core/gates/index.ts";
import { machines } from "../../core/machines/index.ts";
import {
  invalid,
  listStartedTasks,
  refuseIfMovedOn,
  requireTask,
  type Task,
  tasks,
} from "../../core/tasks/index.ts";
import {
  assertFound,
  cell,
  clockTime,
  type Hold,
  handler,
  listed,
  logDecision,
  nextTimeOfDay,
  plural,
  record,
  type Stage,
  schedule,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { refuseUnpricedWork } from "./unpriced.ts";

export const night = cell<Night | null>("night", null);

/** The tasks that waited for approval when the night began. The owner may be holding them back. */
const leftWaiting = cell<readonly string[]>("night_left_waiting", []);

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

export function nightHolds(tx: Tx, _stage: Stage): Hold | undefined {
  const current = night.get(tx);
  const bound = current && reachedBound(tx, current);
  return bound ? { kind: "night", reason: `${bound} \`sluice night --end\` goes on.` } : undefined;
}

/** Only Sluice's own tasks, and not one that the owner disarmed by hand or left waiting. */
export function nightArms(tx: Tx, task: Task): string | undefined {
  if (!night.get(tx) || task.kind !== "work" || task.options.is_disarmed) return undefined;
  return leftWaiting.get(tx).includes(task.id) ? undefined : "the night";
}

/** Merges that are under way count already, since several bases can land at once. */
export function mergesLeft(tx: Tx): number | undefined {
  const current = night.get(tx);
  if (current === null || current.max_merges === null) return undefined;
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

export function timeLeft(tx: Tx): number | undefined {
  const current = night.get(tx);
  return current?.stopped_by === null ? current.until_at - tx.now : undefined;
}

/** Hosts keep their machines awake for as long as a night runs. */
function tellHosts(tx: Tx): void {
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
  tx.touch("everything");
}

function deadline(tx: Tx, until: string | number): number {
  if (typeof until === "number") return Math.round(until);
  const [hour = 0, minute = 0] = until.split(":").map(Number);
  return nextTimeOfDay(tx, hour, minute);
}

function findWaiting(tx: Tx): { id: string; name: string; sha: string }[] {
  return listStartedTasks(tx)
    .filter((task) => awaitsApproval(tx, task))
    .map(({ id, name, published }) => ({ id, name, sha: assertFound(published, "a judged head") }));
}

const listWaiting = handler(operations.listWaiting, {
  target: wholeWorkspace,
  run: (tx) => ({ tasks: findWaiting(tx) }),
});

function includedTasks(tx: Tx, included: readonly { task: string; sha?: string }[]): string[] {
  return included.map(({ task: reference, sha }) => {
    const task = requireTask(tx, reference);
    refuseIfMovedOn(task, sha);
    return task.id;
  });
}

const start = handler(operations.startNight, {
  target: wholeWorkspace,
  run(tx, _, { until, max_merges = null, max_cost_usd = null, include_waiting = false }) {
    const until_at = deadline(tx, until);
    if (until_at <= tx.now) throw invalid("`until` is in the past.");
    const started = {
      started_at: tx.now,
      until_at,
      max_merges,
      max_cost_usd,
      merges: 0,
      cost_usd: 0,
      stopped_by: null,
    };
    const included = Array.isArray(include_waiting) ? includedTasks(tx, include_waiting) : [];
    const left_waiting = findWaiting(tx).filter(
      ({ id }) => include_waiting !== true && !included.includes(id),
    );
    leftWaiting.set(
      tx,
      left_waiting.map(({ id }) => id),
    );
    night.set(tx, started);
    tellHosts(tx);
    if (max_cost_usd !== null) refuseUnpricedWork(tx);

    const but =
      left_waiting.length > 0 ? `, but for ${listed(left_waiting.map(({ name }) => name))}` : "";
    logDecision(tx, `A night began: all work is armed until ${clockTime(tx, until_at)}${but}.`);
    tx.touch("night");
    tx.touch("everything");
    return { night: started, left_waiting };
  },
});

const end = handler(operations.endNight, {
  target: wholeWorkspace,
  run(tx) {
    const ended = night.get(tx);
    night.set(tx, null);
    tellHosts(tx);
    if (ended)
      logDecision(
        tx,
        `The night was ended, after ${plural(ended.merges, "merge")} and ${describeCost(ended) ?? "no reported cost"}.`,
      );
    tx.touch("everything");
    return { night: ended };
  },
});

export const nightHandlers = [listWaiting, start, end];
