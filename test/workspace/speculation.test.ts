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

/** Each is ready a little after the one before it. */
function armInTurn(world, tasks) {
  for (const task of tasks) {
    world.call("arm", { task: task.id });
    world.advance(CHECK_MS / 2);
  }
}
const FAILED = { passed: false, log: "FAIL" };

test("a check that reads the base is only shown commits that descend from it", () =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 2);
    world.remote.amendCheck = ({ commit, base }) => ({
      read_base: base.sha,
      ...(!world.remote.contains(commit.sha, base.sha) && FAILED),
    });
    armInTurn(world, tasks);
    world.advance(1.1 * CHECK_MS);
    expect(tasks[1].state()).toBe("merged");
  }));

test("a task is not blamed for a race in one that has landed ahead of it", () =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 2);
    const none = { count: 0, names: [] };
    const tests = { is_known: true, passed: 0, skipped: 0, failed: none, flaky: [], problem: null };
    const race = { ...FAILED, tests: { ...tests, racy: ["races"] }, racy_files: ["t0.txt"] };
    world.remote.amendCheck = ({ commit, base }) =>
      world.remote.changes(base.sha, commit.sha).length === 2 && race;
    armInTurn(world, tasks);
    world.advance(3 * CHECK_MS);
    expect([blamed(world), tasks[1].state()]).toEqual([[], "merged"]);
  }));

test("a task is not blamed for failing a check that has since been changed", () =>
  slowly(options({ max_candidates: 1 }), (world) => {
    const tasks = prepare(world, 2);
    world.call("update_project", { project: "shop", check: "npm run strict" });
    world.advance(2 * CHECK_MS);
    world.remote.amendCheck = ({ command, commit }) =>
      command !== "npm test" && "t1.txt" in world.remote.filesOf(commit.sha) && FAILED;
    armTogether(world, tasks);
    world.advance(1.5 * CHECK_MS);
    world.call("update_project", { project: "shop", check: "npm test" });
    world.advance(10 * CHECK_MS);
    expect([blamed(world), tasks[1].state()]).toEqual([[], "merged"]);
  }));

test("a base that was mended while its own check ran does not stay red", () =>
  slowly(options(), (world) => {
    const [task] = prepare(world, 1);
    world.remote.push("main", { x: "bad" });
    world.call("arm", { task: task.id });
    world.runUntil(() => world.remote.checksRun.some(({ branch }) => branch === "main"));
    world.remote.push("main", { x: "good" });
    task.reaches("merged", 10 * CHECK_MS);
  }));

test("a latecomer that the remote refuses does not hold up the search for a culprit", () =>
  slowly(options({ max_candidates: 1 }), (world) => {
    const tasks = prepare(world, 4, [1]);
    Object.assign(world.remote, { namesFiles: true, refusedAboard: [tasks[3].id] });
    armTogether(world, tasks.slice(0, 3));
    world.settle();
    world.call("arm", { task: tasks[3].id });
    for (const task of [tasks[0], tasks[2]]) task.reaches("merged");
    world.runUntil(() => tasks[3].holds().includes("refuses") && blamed(world).length > 0);
    expect(blamed(world)).toEqual([tasks[1].id]);
  }));

test("a candidate that is no longer wanted is not built again after an error", () =>
  slowly(options(), (world) => {
    const tasks = prepare(world, 2);
    const builds = () => world.peek("SELECT 1 FROM jobs WHERE kind = 'build'");
    armInTurn(world, tasks.slice(0, 1));
    world.call("arm", { task: tasks[1].id });
    world.runUntil(() => builds().length > 0);
    world.remote.outage = "The commit is gone.";
    world.settle();
    world.call("drop", { task: tasks[1].id, reason: "No" });
    world.advance(CHECK_MS);
    expect(builds()).toEqual([]);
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
