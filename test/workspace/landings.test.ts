import { expect, test } from "vitest";
import { LEASE_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const isCommitting = (world) => () =>
  world.peek("SELECT 1 FROM landings WHERE state = 'committing'").length > 0;
const candidateChecks = (world) =>
  world.remote.checksRun.filter(({ branch }) => !/^sluice\/(?!land)/.test(branch));

/** Takes the lowest free number, as it sees them. */
function migration(turn) {
  const own = (number) => `migrations/${number}_${turn.name}.sql`;
  const others = Object.keys(turn.files).filter(
    (path) => path.startsWith("migrations/") && !path.endsWith(`_${turn.name}.sql`),
  );
  delete turn.files[own(1)];
  turn.files[own(others.length + 1)] = "ok";
}

function readyTogether(world, count, inputOf = () => ({})) {
  const tasks = Array.from({ length: count }, (_, index) =>
    world.start(`t${index}`, inputOf(index)),
  );
  world.settle();
  world.call("pause_workspace");
  for (const task of tasks) world.call("arm", { task: task.id });
  return tasks;
}

test("of two tasks that fail together, one lands and the other is repaired on the new base", () =>
  inWorld({ agents: { migration } }, (world) => {
    const [a, b] = ["a", "b"].map((name) => world.start(name, { model: "migration" }));
    a.reaches("merged");
    b.reaches("merged");
    expect(b.turns()[1].prompt).toMatch(/passes alone.*two migrations share a number/s);
    expect(Object.keys(world.remote.files())).toEqual([
      "README.md",
      "migrations/1_a.sql",
      "migrations/2_b.sql",
    ]);
  }));

test("sixteen ready tasks land as one train, on one check", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const tasks = readyTogether(world, 16);
    world.call("resume_workspace");
    world.settle();
    expect(tasks.map((task) => task.state())).toEqual(Array(16).fill("merged"));
    expect(candidateChecks(world)).toHaveLength(1);
  }));

test.each([0, 5, 8, 15])(
  "a train with a culprit at %i lands the other fifteen, and blames only it",
  (culprit) =>
    inWorld(
      {
        project: { merge: "manual" },
        agents: { once: (turn) => (turn.number === 1 ? migration(turn) : undefined) },
      },
      (world) => {
        const tasks = readyTogether(world, 16, (index) =>
          index === culprit ? { model: "once" } : {},
        );
        world.remote.push("main", { "migrations/1_outside.sql": "ok" });
        world.call("resume_workspace");
        world.advance(MINUTE_MS);
        expect(tasks.filter((task) => task.state() !== "merged").map(({ name }) => name)).toEqual([
          `t${culprit}`,
        ]);
        expect(new Set(world.events("gate_failed").map(({ task }) => task))).toEqual(
          new Set([tasks[culprit].id]),
        );
        expect(candidateChecks(world).length).toBeLessThanOrEqual(12);
      },
    ),
);

test("a red base pauses landings, blames nobody, and gets one repair", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const tasks = readyTogether(world, 10);
    world.remote.push("main", { "outside.txt": "bad from outside" });
    world.laptop.agents.good = (turn) => void (turn.files["outside.txt"] = "mended");
    world.call("resume_workspace");
    world.advance(40 * MINUTE_MS);

    const { asks } = world.call("list_asks");
    expect(asks).toMatchObject([{ kind: "base_red" }]);
    expect(tasks[3].holds()).toMatch(/main itself is red/);
    world.answer(asks[0], "approve");
    for (const task of tasks) task.reaches("merged");
    expect(world.events("gate_failed")).toEqual([]);
    expect(
      world.call("list_tasks").tasks.filter(({ name }) => name.startsWith("Repair")),
    ).toHaveLength(1);
  }));

test("a task that forks from a base that went red is not blamed, and goes on once it is mended", () =>
  inWorld({}, (world) => {
    world.start("first").reaches("merged");
    world.remote.push("main", { "outside.txt": "bad from outside" });
    const task = world.start("second");
    world.advance(5 * MINUTE_MS);
    expect(task.holds()).toMatch(/base fails in the same way/);

    world.remote.push("main", { "outside.txt": "mended by hand" });
    task.reaches("merged");
    expect([
      task.turns().length,
      world.events("gate_failed"),
      world.call("list_asks").asks,
    ]).toEqual([1, [], []]);
  }));

test("a merge whose report is lost lands once, even after the base moves on", () =>
  inWorld({}, (world) => {
    const task = world.start("one");
    world.runUntil(() => world.remote.swaps.length === 1);
    world.laptop.sleep();
    world.remote.push("main", { "other.txt": "by a stranger" });
    expect(world.refusal("drop", { task: task.id, reason: "No" }).code).toBe("merge_in_progress");

    world.linkMachine("desktop");
    task.reaches("merged");
    world.laptop.wake();
    world.advance(MINUTE_MS);
    expect(world.events("task_merged")).toHaveLength(1);
    expect(world.events("merged_outside_gates")).toEqual([]);
  }));

test("a merger that slept through its lease cannot push a landing that the owner cancelled", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const task = world.start("one");
    world.settle();
    world.call("sign_off", { task: task.id });
    world.runUntil(isCommitting(world));
    world.laptop.work();
    world.laptop.sleep();
    world.advance(LEASE_MS + 15 * MINUTE_MS);

    const [ask] = world.call("list_asks").asks;
    expect(ask.kind).toBe("landing");
    world.answer(ask, "approve");
    world.call("pause_workspace");
    world.linkMachine("desktop");
    world.settle();
    world.laptop.wake();
    world.laptop.work();
    world.settle();
    expect([task.state(), world.remote.swaps]).toEqual(["gating", []]);
  }));

test("a machine without the merge grant never lands, and the task says what it waits for", () =>
  inWorld({ machine: { grants: ["work", "review", "check"] } }, (world) => {
    const task = world.start("one").reaches("landing");
    world.advance(10 * MINUTE_MS);
    expect(task.holds()).toMatch(/Waiting for a machine that can merge/);
    world.linkMachine("box", { grants: ["merge"] });
    task.reaches("merged");
  }));

test("a blocked merge is a hold, and is retried with no second check", () =>
  inWorld({}, (world) => {
    world.remote.blocker = "Your checkout has uncommitted changes to one.txt.";
    const task = world.start("one");
    world.advance(5 * MINUTE_MS);
    expect(task.holds()).toMatch(/uncommitted changes/);
    world.remote.blocker = null;
    task.reaches("merged");
    expect(world.remote.checksRun).toHaveLength(1);
  }));

test("a conflict goes to the agent with the new base, once", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const task = world.start("one");
    world.settle();
    world.remote.push("main", { "one.txt": "theirs" });
    world.advance(MINUTE_MS);
    expect(task.turns()).toHaveLength(2);
    expect(task.turns()[1]).toMatchObject({
      prompt: expect.stringContaining("conflicts with main in one.txt"),
      place: { receive_base: true },
    });
    expect(task.gate("mergeable").verdict).toBe("pass");
  }));

test("an unreachable remote holds the task with the cause, and fails no gate", () =>
  inWorld({}, (world) => {
    world.remote.outage = "Could not resolve host";
    const task = world.start("one");
    world.advance(20 * MINUTE_MS);
    expect(task.holds()).toMatch(/publish step failed.*Could not resolve host/);
    world.remote.outage = null;
    task.reaches("merged");
    expect([task.turns().length, world.events("gate_failed")]).toEqual([1, []]);
  }));

test("a merge by hand is noticed, and a later commit is shown as not landed", () =>
  inWorld(
    {
      project: { merge: "manual" },
      agents: {
        it: (turn) => ({
          ...void (turn.files[`${turn.number}.txt`] = "a"),
          until: () => turn.number === 1,
        }),
      },
    },
    (world) => {
      const task = world.start("one", { model: "it" });
      world.settle();
      world.call("send", { session: task.id, message: "More" });
      world.settle();
      world.remote.push("main", { "1.txt": "a" });
      world.advance(MINUTE_MS);
      expect(world.events("merged_outside_gates")).toHaveLength(1);
      expect(task.holds()).toMatch(/came after the merge and has not landed/);
    },
  ));

test("a revert goes through the gates, with no agent", () =>
  inWorld({ project: { review: true } }, (world) => {
    const task = world.start("one").reaches("merged");
    world.start("two").reaches("merged");
    const undo = world.task(world.call("revert", { task: task.id }).task.id).reaches("merged");
    expect(Object.keys(world.remote.files())).toEqual(["README.md", "two.txt"]);
    expect([undo.turns().length, undo.turns("reviewer").length]).toEqual([0, 1]);
  }));

test("a ready task whose head must be described again, as after an upgrade, still lands", () =>
  inWorld({}, (world) => {
    world.remote.blocker = "main is frozen.";
    const task = world.start("cart");
    world.runUntil(() => world.events("landing_void").length > 0);
    world.laptop.isAsleep = true;
    world.peek("UPDATE revisions SET facts = json_set(facts, '$.message', '')");
    world.remote.blocker = null;
    world.downtime(10_000);
    world.call("set_priority", { task: task.id, priority: "urgent" });
    world.laptop.isAsleep = false;
    task.reaches("merged", 60_000);
  }));
