import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { WORKSPACE_MIGRATIONS } from "../../migrations/index.ts";
import { migrate } from "../../src/storage/migrate.ts";
import { openSql } from "../../src/storage/sql.ts";
import { withStorage } from "../workspace/world.ts";
import { simulateAndDiscard } from "./run.ts";

/** `SEEDS=17` runs one seed, and `SEEDS=1-10000` a range. */
const [first, last = first] = (env.SEEDS || "1-100").split("-").map(Number);
const PER_TEST = 100;

function simulateAll(seeds) {
  return withStorage((storage) => {
    migrate(openSql(storage), WORKSPACE_MIGRATIONS);
    const failures = [];
    const summaries = seeds.flatMap((seed) => {
      try {
        return simulateAndDiscard(storage, seed);
      } catch (error) {
        failures.push(error);
        return [];
      }
    });
    if (failures.length > 0)
      throw new AggregateError(failures, `${failures.length} of ${seeds.length} seeds failed.`);
    return summaries;
  });
}

for (let from = first; from <= last; from += PER_TEST) {
  const seeds = Array.from(
    { length: Math.min(PER_TEST, last - from + 1) },
    (_, index) => from + index,
  );

  test(`seeds ${from} to ${seeds.at(-1)} break no invariant, and settle`, async () => {
    const summaries = await simulateAll(seeds);
    expect(summaries).toHaveLength(seeds.length);
    if (seeds.length < PER_TEST) return;

    // A simulation in which nothing happens would pass too.
    const seen = new Set(summaries.flatMap(({ events }) => events.map(({ type }) => type)));
    const wanted = [
      "task_merged",
      "gate_failed",
      "landing_void",
      "machine_unreachable",
      "quota_backoff",
      "wakeup_fired",
      "bound_reached",
      "task_rebased",
    ];
    expect(wanted.filter((type) => !seen.has(type))).toEqual([]);
    expect(summaries.some(({ trains }) => trains > 0)).toBe(true);
  }, 600_000);
}

test("one seed reproduces a run", async () => {
  const [once, again] = await simulateAll([first, first]);
  expect(again.history).toBe(once.history);
});
