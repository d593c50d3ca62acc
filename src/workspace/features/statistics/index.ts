import { DAY_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { readDayCost } from "../../core/bounds/index.ts";
import {
  dayOf,
  handler,
  readCounter,
  type Tx,
  wholeWorkspace,
  withinSight,
} from "../../kernel/index.ts";
import { digestSince } from "./digest.ts";
import { metricsText } from "./metrics.ts";

export * from "./digest.ts";
export * from "./store.ts";
export * from "./time-zone.ts";

/** Counted back on the calendar, since a day on the owner's clock may have 23 hours or 25. */
function latestDays(tx: Tx, count: number): string[] {
  const today = Date.parse(dayOf(tx, tx.now));
  return Array.from({ length: count }, (_, index) =>
    new Date(today - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

const getDigest = handler(operations.getDigest, {
  target: withinSight,
  run: (tx, _, { since }) => digestSince(tx, since ?? tx.now - DAY_MS),
});

const getStatistics = handler(operations.getStatistics, {
  target: wholeWorkspace,
  run: (tx, _, input) => ({
    days: latestDays(tx, input.days).map((day) => ({
      day,
      merges: readCounter(tx, `merges:${day}`),
      ...readDayCost(tx, day),
      gate_failures: readCounter(tx, `gate_failures:${day}`),
    })),
  }),
});

const getMetrics = handler(operations.getMetrics, {
  target: wholeWorkspace,
  run: (tx) => ({ text: metricsText(tx) }),
});

export const statisticsHandlers = [getDigest, getStatistics, getMetrics];
