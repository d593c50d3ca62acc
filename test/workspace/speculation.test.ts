import { expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { candidateChecks, readyTasks } from "../simulation/trains.ts";
import { inWorld } from "./world.ts";

const CHECK_MS = MINUTE_MS;
const options = (project = {}, slots = 8) => ({
  project: { merge: "manual", ...project },
  machine: { slots },
});
const ON_FORGE = { forge: { kind: "github" }, required_checks: ["test"] };

function prepare(world, count, bad = []) {
  const tasks = readyTasks(world, count, bad);
  world.remote.checksRun.length = 0;
  return tasks;
}
function armTogether(world, tasks) {
  world.call("pause_workspace");
  for (const task of tasks) world.call("arm", { task: task.id });
  world.call("resume_workspace");
}
/** In lengths of the check, from now. */
function timeToMerge(world, tasks) {
  const began = world.now;
  for (const task of tasks) task.reaches("merged");
  return (world.now - began) / CHECK_MS;
}
const slowly = (given, body) =>
  inWorld(given, (world) => {
    world.remote.checkMs = CHECK_MS;
    body(world);
  });
const blamed = (world) => world.events("gate_failed").map(({ task }) => task);

test.each([0, 5, 8, 15])("of sixteen with a culprit at %i, fifteen land in three rounds", (at) =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 16, [at]);
    armTogether(world, tasks);
    expect(timeToMerge(world, tasks.toSpliced(at, 1))).toBeLessThan(3.3);
    world.runUntil(() => blamed(world).length > 0);
    expect(blamed(world)).toEqual([tasks[at].id]);
    expect(world.remote.checksRun.length).toBeLessThanOrEqual(24);
  }),
);

test.each([
  ["plain git", {}],
  ["a forge that was asked to", { ...ON_FORGE, max_candidates: 4 }],
])("on %s, a task that just misses a train does not wait for it", (_, project) =>
  slowly(options(project), (world) => {
    const [first, second] = prepare(world, 2);
    world.call("arm", { task: first.id });
    world.advance(CHECK_MS / 5);
    world.call("arm", { task: second.id });
    expect(timeToMerge(world, [second])).toBeLessThan(1.1);
    expect([first.state(), candidateChecks(world).length]).toEqual(["merged", 2]);
  }),
);

test.each([
  ["on a forge with CI", options(ON_FORGE)],
  ["in a project that says so", options({ max_candidates: 1 })],
  ["on a machine with one slot", options({}, 1)],
])("one candidate is tested at a time %s", (_, given) =>
  slowly(given, (world) => {
    const [first, second] = prepare(world, 2);
    for (const task of [first, second]) {
      world.call("arm", { task: task.id });
      world.advance(CHECK_MS / 5);
    }
    expect(candidateChecks(world)).toHaveLength(1);
    second.reaches("merged");
  }),
);

test("when a longer candidate passes first, all of it lands and the shorter is cancelled", () =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 2);
    world.call("arm", { task: tasks[0].id });
    world.settle();
    world.remote.checkMs = CHECK_MS / 10;
    world.call("arm", { task: tasks[1].id });
    expect(timeToMerge(world, tasks)).toBeLessThan(0.2);
    world.advance(10_000);
    expect(world.call("list_landings").landings).toMatchObject([
      { state: "landed", tasks: [{}, {}] },
    ]);
    expect([
      world.laptop.held.filter(({ spec }) => spec.kind === "check"),
      [...world.remote.refs.keys()],
    ]).toEqual([[], ["main"]]);
  }));

test("a train that fails by chance lands on its second run, and nobody is blamed", () =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 16);
    let runs = 0;
    world.remote.isUnlucky = () => ++runs === 1;
    armTogether(world, tasks);
    expect([timeToMerge(world, tasks) < 2.2, blamed(world)]).toEqual([true, []]);
  }));

test("a failure that names a task's file has the others land in the next round", () =>
  slowly(options({ max_candidates: 1 }), (world) => {
    const tasks = prepare(world, 16, [6]);
    world.remote.namesFiles = true;
    armTogether(world, tasks);
    // The first run and the one that confirms it, the base's, and the train without that task.
    expect(timeToMerge(world, tasks.toSpliced(6, 1))).toBeLessThan(4.2);
  }));

test("a culprit is looked for on every machine that has room", () =>
  slowly(options({}, 2), (world) => {
    const tasks = prepare(world, 16, [9]);
    world.linkMachine("box", { slots: 6 });
    armTogether(world, tasks);
    expect(timeToMerge(world, tasks.toSpliced(9, 1))).toBeLessThan(3.3);
  }));

test("a spare check gives way to a task's own", () =>
  slowly(options({}, 2), (world) => {
    for (const task of prepare(world, 2)) {
      world.call("arm", { task: task.id });
      world.settle();
    }
    const running = () =>
      world.laptop.held.flatMap(({ spec, state, is_spare }) =>
        spec.kind === "check" && state === "running" ? (is_spare ? "spare" : "needed") : [],
      );
    expect(running()).toEqual(["needed", "spare"]);
    world.start("newcomer");
    world.settle();
    expect(running()).toEqual(["needed", "needed"]);
  }));

test("each ready task is told when it should land", () =>
  slowly(options({ max_candidates: 2 }), (world) => {
    const tasks = prepare(world, 3);
    const began = world.now;
    for (const task of tasks) {
      world.call("arm", { task: task.id });
      world.advance(CHECK_MS / 4);
    }
    const [{ tasks: ready }] = world.call("list_landings").lines;
    expect(ready.map(({ lands_at }) => (lands_at - began) / CHECK_MS)).toEqual([1, 1.25, 2.25]);
  }));

test("landings wait out a refusal", () =>
  inWorld({}, (world) => {
    world.remote.blocker = "main is frozen.";
    const task = world.start("one");
    world.runUntil(() => world.events("landing_void").length > 0);
    world.remote.blocker = null;
    world.settle();
    expect(task.state()).toBe("landing");
    task.reaches("merged", 10_000);
  }));

test("landings wait for the owner after a forge merged something else", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const [task] = readyTasks(world, 1);
    world.peek(
      "INSERT INTO lines (project, base, suspects, halted_by, rechecked_at) SELECT id, 'main', '[]', 'ask', 0 FROM projects",
    );
    world.restartServer();
    world.call("arm", { task: task.id });
    world.advance(10 * MINUTE_MS);
    expect(task.holds()).toContain("wait for the owner's answer");
  }));
