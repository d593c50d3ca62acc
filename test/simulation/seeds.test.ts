import { expect, test } from "vitest";
import { withStorage } from "../workspace/world.ts";
import { simulateSeeds } from "./run.ts";
import { simulateLine } from "./trains.ts";

const run = (seeds) => withStorage((storage) => simulateSeeds(storage, seeds));

test("100 seeds break no invariant, and settle", async () => {
  const { summaries, failures } = await run(Array.from({ length: 100 }, (_, index) => index + 1));
  expect(failures.map(({ message }) => message)).toEqual([]);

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
    "task_moved",
    "base_red",
  ];
  expect(wanted.filter((type) => !seen.has(type))).toEqual([]);
  expect(summaries.some(({ contests }) => contests > 0)).toBe(true);
  expect(summaries.some(({ trains }) => trains > 0)).toBe(true);
  expect(summaries.some(({ integrations }) => integrations > 0)).toBe(true);
}, 600_000);

test.each([
  [233, "an attempt that waits for the choice gives its place to a queued one"],
  [860, "a base's first landing has the failures on it traced"],
  [990, "a failure inherited on the forge does not rerun the check without end"],
  [1422, "a packet whose prerequisite is dropped waits for the rest of its batch"],
  [2627, "an escalated task that conflicts with a mended base is rebased only once"],
  [3631, "a task that comes to wait on a red base has it checked again"],
  [8971, "a new ask about a task reaches its blocked gate"],
  [9700, "a red base that is checked again changes the verdicts that quote it"],
])("seed %i: %s", async (seed) => {
  expect((await run([seed])).failures).toEqual([]);
});

test("one seed reproduces a run", async () => {
  const [once, again] = (await run([10, 10])).summaries;
  expect(again.history).toBe(once.history);
});

test("on a crowded line, results in any order land every good task and blame every bad one", async () => {
  const seeds = Array.from({ length: 40 }, (_, index) => index + 1);
  const { summaries, failures } = await withStorage((storage) =>
    simulateSeeds(storage, seeds, simulateLine),
  );
  expect(failures.map(({ message }) => message)).toEqual([]);
  expect(summaries.filter(({ widest }) => widest > 2).length).toBeGreaterThan(10);
}, 600_000);
