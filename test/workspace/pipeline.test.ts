import { afterEach, describe, expect, test, vi } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { words } from "../../src/contract/words.ts";
import { LANDING_STAGES } from "../../src/workspace/pipeline/landing.ts";
import { TASK_STAGES } from "../../src/workspace/pipeline/task.ts";
import { SESSION_STEPS } from "../../src/workspace/pipeline/turn.ts";
import { inWorld } from "./world.ts";

afterEach(() => vi.restoreAllMocks());

/** Breaks a step for the length of a story. The world would otherwise stop at the first bug. */
function breakStep(world, steps, name) {
  world.ports.reportBug = () => undefined;
  return vi.spyOn(steps, name).mockImplementation((tx) => {
    tx.sql.run("INSERT INTO counters VALUES ('half done', 1)");
    throw new Error("out of order");
  });
}

describe("a feature's step that always throws", () => {
  const names = Object.keys(TASK_STAGES);

  test.each(names.slice(names.indexOf("budget")))(
    "%s: stops no merge, and shows as a hold",
    (name) =>
      inWorld({ project: { review: true } }, (world) => {
        const broken = breakStep(world, TASK_STAGES, name);
        const task = world.start("cart", { model: "sloppy" }).reaches("merged");
        expect(world.remote.swaps).toHaveLength(1);
        expect(task.holds()).toContain(`its step ${words(name)} threw Error: out of order`);
        expect(world.call("get_workspace").holds).toMatchObject([{ kind: "fault" }]);
        expect(world.peek("SELECT * FROM counters WHERE name = 'half done'")).toEqual([]);

        broken.mockRestore();
        world.advance(11 * MINUTE_MS);
        expect(task.holds()).toBe("");
      }),
  );

  test("does not keep an agent from its turn", () =>
    inWorld({}, (world) => {
      const broken = breakStep(world, SESSION_STEPS, "recipe");
      expect(world.start("cart").reaches("merged").turns()).toHaveLength(1);
      broken.mockRestore();
    }));

  test("does not put off the deadline of a sound step", () =>
    inWorld({ project: { forge: { kind: "gitea" }, settle_seconds: 120 } }, (world) => {
      const broken = breakStep(world, TASK_STAGES, "plan");
      world.start("cart").reaches("gating");
      world.advance(MINUTE_MS / 2);
      for (const priority of Array(6).fill(["urgent", "normal"]).flat())
        world.call("set_priority", { task: "cart", priority });

      world.task("cart").reaches("merged", 3 * MINUTE_MS);
      broken.mockRestore();
    }));
});

test("memory and progress bars that cannot be read stop no turn", () =>
  inWorld({}, (world) => {
    world.ports.reportBug = () => undefined;
    world.peek("DROP TABLE memories; DROP TABLE bars");
    expect(world.start("cart").reaches("merged").turns()).toHaveLength(1);
  }));

test.each([
  ["turn", SESSION_STEPS],
  ["swap", LANDING_STAGES],
])("a failing step `%s` shows on its task, among many that fail", (name, steps) =>
  inWorld({ machine: { slots: 30 } }, (world) => {
    const broken = breakStep(world, steps, name);
    const tasks = Array.from({ length: name === "turn" ? 25 : 1 }, (_, at) =>
      world.start(`t${at}`),
    );
    world.advance(MINUTE_MS);
    for (const task of tasks) expect(task.holds()).toContain(`its step ${words(name)} threw`);
    broken.mockRestore();
    for (const task of tasks) task.reaches("merged");
  }),
);

test("a landing that no longer needs its check leaves no job behind", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const tasks = ["one", "two"].map((name) => world.start(name));
    world.settle();
    world.call("update_machine", { machine: "laptop", grants: ["work", "merge"] });
    for (const { id } of tasks) world.call("arm", { task: id });
    world.settle();
    expect(world.peek("SELECT name FROM jobs WHERE owner_kind = 'landing'")).toEqual([
      { name: "check" },
    ]);
    world.call("update_project", { project: "shop", tier: "fast" });
    for (const task of tasks) task.reaches("merged");
    expect(world.peek("SELECT name FROM jobs WHERE owner_kind = 'landing'")).toEqual([]);
  }));

test("a gate that throws lets nothing merge", () =>
  inWorld({}, (world) => {
    const broken = breakStep(world, TASK_STAGES, "gates");
    const task = world.start("cart");
    world.advance(30 * MINUTE_MS);
    expect([task.state(), world.remote.swaps]).toEqual(["gating", []]);
    broken.mockRestore();
    task.reaches("merged");
  }));

test("every run of the check is kept, with what ran, where and how it went", () =>
  inWorld({ agents: { stubborn: (turn) => void (turn.files["a.txt"] = "bad") } }, (world) => {
    const task = world.start("cart", { model: "stubborn" });
    world.runUntil(() => task.asks().length > 0);
    world.answer(task.asks()[0], "approve");
    world.settle();

    const run = {
      purpose: "head",
      task: task.id,
      tree: world.remote.treeOf(task.get().head),
      command: "npm test",
      machine: world.laptop.id,
      duration_ms: 1,
      failure: expect.stringContaining("a.txt"),
    };
    expect(world.peek("SELECT * FROM check_runs")).toMatchObject([
      { ...run, is_superseded: 1 },
      { ...run, is_superseded: 0 },
    ]);
  }));

test("a refusal says which of its words are names, and a user's words are never among them", () =>
  inWorld({}, (world) => {
    world.start("use `drop`").reaches("gating");
    world.call("drop", { task: "use `drop`", reason: "No" });
    const { message, parts } = world.refusal("arm", { task: "use `drop`" });
    expect(message).toBe("use `drop` is already dropped. Use `resurrect`, or start a new task.");
    expect(parts.filter((part) => typeof part !== "string")).toEqual([{ name: "resurrect" }]);
  }));
