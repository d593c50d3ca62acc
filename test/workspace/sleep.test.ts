import { describe, expect, test } from "vitest";
import { HOUR_MS, LEASE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

describe.each([
  ["alone", "advance", 8 * HOUR_MS],
  ["with the server", "downtime", 8 * HOUR_MS],
  ["with the server, just past its lease", "downtime", LEASE_MS + 1],
])("a machine that sleeps %s", (_, pass, ms) => {
  test.each(["worker", "reviewer", "check", "build", "land"])(
    "in the middle of a %s job blames nobody",
    (job) =>
      inWorld({ project: { review: true } }, (world) => {
        const task = world.start("one");
        world.runUntil(() =>
          world.laptop.held.some(({ spec }) => (spec.role ?? spec.kind) === job),
        );
        world.laptop.sleep();
        world[pass](ms);
        world.laptop.wake();

        task.reaches("merged");
        expect([world.events("launch_failed"), world.events("gate_failed")]).toEqual([[], []]);
        expect([task.turns().length, task.asks()]).toEqual([1, []]);
      }),
  );
});
