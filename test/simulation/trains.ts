// A crowded line: many ready tasks and several candidates, whose results come in any order.
import assert from "node:assert/strict";
import { LEASE_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { checkNothingIsOwed } from "./invariants.ts";
import { createWorld } from "./world.ts";

export const candidateChecks = (world) =>
  world.remote.checksRun.filter(({ branch }) => branch.startsWith("sluice/land/"));

/** Tasks that have passed alone, and wait for approval. The base then forbids the files of the `bad`. */
export function readyTasks(world, count, bad = []) {
  const tasks = Array.from({ length: count }, (_, index) => world.start(`t${index}`));
  world.runUntil(() => world.peek("SELECT 1 FROM asks WHERE state = 'open'").length === count);
  world.remote.push("main", { forbidden: bad.map((index: number) => `t${index}.txt`).join(" ") });
  return tasks;
}

export function simulateLine(storage, seed) {
  const world = createWorld(storage, { seed, checksReplies: false });
  const { random, remote } = world;
  const machines = ["laptop", "box"].map((name) =>
    world.linkMachine(name, { slots: 1 + random.below(5) }),
  );
  const forge = {
    forge: { kind: "github" },
    required_checks: ["test"],
    ci_on_landing_branch: random.chance(0.5),
  };
  world.addProject({
    merge: "manual",
    max_candidates: 2 + random.below(7),
    ...(random.chance(0.3) && forge),
  });
  const count = 4 + random.below(7);
  const bad = [...new Set(Array.from({ length: random.below(3) }, () => random.below(count)))];
  const tasks = readyTasks(world, count, bad);
  const [unarmed, dropped] = [[...tasks], []];

  let widest = 0;
  world.afterEachCall = () => {
    widest = Math.max(widest, world.peek("SELECT 1 FROM landings WHERE state = 'testing'").length);
  };
  // Only a run that can be repeated may fail by chance: any other would rightly be believed.
  remote.isUnlucky = (isHasty) => isHasty && random.chance(0.1);

  const steps = [
    [8, () => unarmed.length > 0 && world.try("arm", { task: unarmed.shift().id })],
    [
      40,
      () =>
        random
          .pick(machines.filter(({ isAsleep }) => !isAsleep))
          ?.work(({ spec }) => random.chance(spec.kind === "check" ? 0.15 : 0.7)),
    ],
    [
      30,
      () => machines.forEach((machine) => machine.isAsleep || random.chance(0.3) || machine.sync()),
    ],
    [3, () => world.downtime(random.below(15_000))],
    [
      1,
      () => random.chance(0.5) && remote.push("main", { [`other-${random.text(4)}`]: "by hand" }),
    ],
    [1, () => random.chance(0.5) && random.pick(machines).restart()],
    [1, () => (random.chance(0.3) ? random.pick(machines).sleep() : random.pick(machines).wake())],
    [
      1,
      () => {
        const task = random.pick(tasks);
        if (random.chance(0.3) && world.try("drop", { task: task.id, reason: "No" }).result)
          dropped.push(task);
      },
    ],
  ];
  for (let step = 0; step < 300; step++) random.weighted(steps)();

  for (const machine of machines) machine.wake();
  for (const task of unarmed) world.try("arm", { task: task.id });
  world.advance(LEASE_MS + 5 * MINUTE_MS);
  const blamed = world.events("gate_failed").map(({ task }) => task);
  for (const [index, task] of tasks.entries()) {
    const isBad = bad.includes(index);
    const outcome = [task.state() === "merged", blamed.includes(task.id)];
    if (!dropped.includes(task))
      assert.deepEqual(
        outcome,
        [!isBad, isBad],
        `${task.name} is ${task.state()}: ${task.holds()}`,
      );
  }
  assert.deepEqual(
    world.peek("SELECT state FROM landings WHERE state NOT IN ('landed', 'void')"),
    [],
  );
  checkNothingIsOwed(world);
  return { widest, merges: remote.swaps.length };
}
