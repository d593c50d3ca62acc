import { afterEach, describe, expect, test, vi } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { SUBJECTS } from "../../src/workspace/pipeline/subjects.ts";
import { inWorld } from "./world.ts";

afterEach(() => vi.restoreAllMocks());

const notes = (world) => world.call("list_notes").notes.map(({ text }) => text);
const held = { agents: { held: () => ({ until: () => false }) } };
const small = { project: "shop", plan: false, plan_reason: "It is small", model: "slow" };

/** The Tech lead, in a turn that stays open. */
function techLead(world) {
  world.call("create_lead", { kind: "tech", model: "held" });
  world.call("send", { session: "tech", message: "Hello" });
  world.settle();
  return world.turns.findLast(({ name }) => name === "tech");
}

/** One running task is enough to brake every start by an agent. */
function brake(world) {
  world.call("update_settings", { brake_max_running: 1 });
  world.start("busy", { model: "slow" });
}

function approveBrake(world) {
  world.answer(
    world.call("list_asks").asks.find(({ kind }) => kind === "brake"),
    "approve",
  );
}

describe("a start past the running limit", () => {
  test("is neither logged nor kept by start_now, when something else holds the task", () =>
    inWorld({}, (world) => {
      world.call("update_settings", { max_running_tasks: 1 });
      world.start("busy", { model: "slow" });
      const task = world.start("mac", { machine: "mac" });
      expect(world.call("start_now", { task: "mac", reason: "Hurry" }).outcome).toBe("held");
      expect(notes(world)).toEqual([]);

      world.linkMachine("mini", { os: "darwin" });
      world.settle();
      expect(task.holds()).toBe("The limit of 1 running tasks is reached.");
      expect(world.call("start_now", { task: "mac", reason: "Hurry" }).outcome).toBe("started");
      expect(notes(world)).toEqual(["Started mac past the running limit (1/1 running): Hurry"]);
    }));

  test("is logged when a task with `now` starts, in the name of whoever asked", () =>
    inWorld({}, (world) => {
      world.call("update_settings", { max_running_tasks: 1 });
      world.start("busy", { model: "slow" });
      world.start("mac", { machine: "mac", now: true, now_reason: "Outage" });
      world.call("note", { text: "Mine" });
      expect(notes(world)).toEqual(["Mine"]);

      world.linkMachine("mini", { os: "darwin" });
      const all = world.call("list_notes").notes;
      expect(all.map(({ text }) => text)).toContain(
        "Started mac past the running limit (1/1 running): Outage",
      );
      expect(new Set(all.map(({ author }) => author)).size).toBe(1);
    }));
});

describe("while a brake holds", () => {
  test("the Tech lead cannot force the owner's task, until the owner approves", () =>
    inWorld(held, (world) => {
      const lead = techLead(world);
      brake(world);
      world.call("update_settings", { max_running_tasks: 1 });
      const task = world.start("mine");
      const force = () => lead.try("start_now", { task: "mine", reason: "Hurry" });
      expect([force().error.code, task.state()]).toEqual(["brake", "queued"]);
      expect(notes(world).join()).not.toMatch(/Started mine|Forced/);

      approveBrake(world);
      expect(force().result.outcome).toBe("started");
    }));

  const STARTS = {
    revert(world) {
      world.start("cart").reaches("merged");
      return ["revert", { task: "cart" }, () => "Revert cart"];
    },
    resurrection(world, lead) {
      lead.call("start_task", { ...small, name: "cart", prompt: "Do it", machine: "mac" });
      world.call("drop", { task: "cart", reason: "Not now" });
      world.linkMachine("mini", { os: "darwin" });
      return ["resurrect", { session: "cart", reason: "Needed" }, () => "cart"];
    },
    stack(world) {
      world.call("add_card", { project: "shop", title: "cart" });
      return ["stack", { target: "shop" }, () => "cart"];
    },
    "run of a recipe"(world) {
      world.call("recipe_save", { project: "shop", name: "tidy", kind: "task", brief: "Tidy" });
      return ["run_recipe", { name: "tidy" }, ({ run }) => run.task];
    },
  };

  test.each(Object.entries(STARTS))("an approved %s starts", (_, prepare) =>
    inWorld(held, (world) => {
      const lead = techLead(world);
      const [operation, input, taskOf] = prepare(world, lead);
      brake(world);
      expect(lead.try(operation, input).error.code).toBe("brake");
      approveBrake(world);
      world.advance(2 * MINUTE_MS);

      const task = world.task(taskOf(lead.call(operation, input)));
      world.settle();
      expect(task.get().started_at).not.toBeNull();
    }),
  );
});

test("set_task_model resumes a paused task on that model, but no lead lifts the owner's pause", () =>
  inWorld(held, (world) => {
    const lead = techLead(world);
    const task = world.start("cart", { model: "slow" });
    world.settle();
    world.call("pause_task", { task: "cart", for: "until_resumed", reason: "Costly", now: true });
    world.settle();
    const change = { task: "cart", model: "good/small" };
    expect(lead.try("set_task_model", change).error.message).toContain("only the owner");

    world.call("set_task_model", change);
    expect(task.reaches("merged").turns()[1]).toMatchObject({ profile: "good", model: "small" });
  }));

test.each([
  ["task", "queue"],
  ["queue", "admit"],
])("a queued task shows the fault of the %s's step `%s`, not a place in the queue", (kind, step) =>
  inWorld({}, (world) => {
    world.ports.reportBug = () => undefined;
    const broken = vi.spyOn(SUBJECTS[kind], step).mockImplementation(() => {
      throw new Error("out of order");
    });
    const task = world.start("cart");
    world.advance(10 * MINUTE_MS);
    expect(task.get()).toMatchObject({ state: "queued", holds: [{ kind: "fault" }] });
    expect(task.holds()).toContain("out of order");

    broken.mockRestore();
    task.reaches("merged");
  }),
);

test("a write whose reply could not be written is not made again by a retry", () =>
  inWorld({}, (world) => {
    world.ports.reportBug = () => undefined;
    const stringify = JSON.stringify;
    const broken = vi.spyOn(JSON, "stringify").mockImplementation((value, ...rest) => {
      if (value?.task?.holds) throw new Error("out of order");
      return stringify(value, ...rest);
    });
    const start = () =>
      world.try("start_task", { project: "shop", prompt: "Do it" }, world.owner, "key");
    expect(start().error.code).toBe("internal");
    broken.mockRestore();

    expect(start().error.message).toContain("already ran");
    expect(world.call("list_tasks").tasks).toHaveLength(1);
  }));

test("a task has one revert, unless that one is given up", () =>
  inWorld({}, (world) => {
    const task = world.start("cart").reaches("merged");
    expect(task.get().reverted_by).toBeNull();
    const { id: dropped } = world.call("revert", { task: "cart" }).task;
    expect(world.refusal("revert", { task: "cart" }).message).toContain(dropped);
    world.call("drop", { task: dropped, reason: "Not yet" });
    expect(task.get().reverted_by).toBeNull();

    const { id } = world.task(world.call("revert", { task: "cart" }).task.id).reaches("merged");
    expect(task.get().reverted_by).toEqual({ id, name: "Revert cart", state: "merged" });
    expect(world.refusal("revert", { task: "cart" }).message).toContain(`"Revert cart" (${id})`);
    expect(world.refusal("resurrect", { session: dropped, reason: "Again" }).message).toContain(
      "newer revert",
    );
    expect(world.turns).toHaveLength(1);
  }));

test("a call that changes nothing adds nothing to the history", () =>
  inWorld({}, (world) => {
    world.start("cart", { model: "slow" });
    world.start("tax", { needs: ["cart"] });
    world.settle();
    const calls = [
      ["stop", { session: "cart" }],
      ["disarm", { task: "cart" }],
      ["set_needs", { task: "tax", needs: ["cart"] }],
      ["set_task_model", { task: "tax", model: "sloppy" }],
      ["update_project", { project: "shop", review: true }],
      ["update_machine", { machine: "laptop", labels: ["fast"] }],
    ];
    const history = () => {
      for (const call of calls) world.call(...call);
      return world.events().map(({ text }) => text);
    };
    const once = history();
    expect(once).toEqual(
      expect.arrayContaining([
        "Changed in shop: A fresh agent reviews every commit.",
        "cart is disarmed.",
      ]),
    );
    expect(history()).toEqual(once);
  }));
