import { describeCost } from "../../../contract/cost.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { plural } from "../../../contract/words.ts";
import { leftWaiting, night, tellHosts } from "../../core/bounds/index.ts";
import { refuseIfMovedOn, requireTask } from "../../core/work/index.ts";
import {
  clockTime,
  handler,
  invalid,
  listed,
  logDecision,
  nextTimeOfDay,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { refuseUnpricedWork } from "./unpriced.ts";
import { findWaiting, handleListWaiting } from "./waiting.ts";

function deadline(tx: Tx, until: string | number): number {
  if (typeof until === "number") return Math.round(until);
  const [hour = 0, minute = 0] = until.split(":").map(Number);
  return nextTimeOfDay(tx, hour, minute);
}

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
    if (until_at <= tx.now) throw invalid(phrase`\`until\` is in the past.`);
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
    tx.touch("bounds_changed");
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
    tx.touch("bounds_changed");
    return { night: ended };
  },
});

export const nightHandlers = [handleListWaiting, start, end];
