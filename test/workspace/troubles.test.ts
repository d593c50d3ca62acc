import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const stuckAsks = (world) => world.call("list_asks").asks.filter(({ kind }) => kind === "stuck");

describe("what keeps failing is put to the owner, once for the project", () => {
  const deferring = (world) => (turn) => {
    if (world.isDiskFull) return { outcome: "deferred", error: "The disk is full." };
    turn.files[`${turn.name}.txt`] = "good";
    return {};
  };
  const TROUBLES = {
    "The remote is away.": (world, cause) => void (world.remote.outage = cause),
    "main is frozen.": (world, cause) => void (world.remote.blocker = cause),
    "The disk is full.": (world, cause) => void (world.isDiskFull = cause !== null),
  };

  test.each(Object.entries(TROUBLES))("%s", (cause, set) =>
    inWorld({}, (world) => {
      world.call("update_settings", { no_approvals: true });
      world.machines[0].agents.worker = deferring(world);
      world.machines[0].sync();
      set(world, cause);
      const tasks = ["one", "two"].map((name) => world.start(name, { model: "worker" }));
      world.advance(MINUTE_MS / 2);
      expect(stuckAsks(world)).toEqual([]);
      world.advance(30 * MINUTE_MS);
      expect(stuckAsks(world)).toMatchObject([{ detail: expect.stringContaining(cause) }]);

      world.answer(stuckAsks(world)[0], "approve");
      world.advance(30 * MINUTE_MS);
      expect(stuckAsks(world)).toHaveLength(1);

      set(world, null);
      for (const task of tasks) task.reaches("merged");
      world.advance(10 * MINUTE_MS);
      expect([stuckAsks(world), world.events("launch_failed")]).toEqual([[], []]);
    }),
  );
});

test("an agent whose commits the remote keeps refusing is told a few times, and then the owner is", () =>
  inWorld({}, (world) => {
    world.remote.refusal = { reason: "Every commit needs a ticket.", is_for_content: true };
    const task = world.start("one");
    world.advance(10 * MINUTE_MS);
    expect(task.turns()).toHaveLength(4);
    expect(task.asks()).toMatchObject([
      { kind: "push", detail: expect.stringContaining("needs a ticket") },
    ]);
  }));

test("a secret that a person pushes to a branch fails the gate, until the owner clears it", () =>
  inWorld(
    { project: { merge: "manual" }, agents: { once: (turn) => void (turn.files["a.txt"] = "a") } },
    (world) => {
      const task = world.start("one", { model: "once" });
      world.runUntil(() => task.asks().length > 0);
      world.remote.push(task.get().branch, { "key.txt": "secret" });
      world.call("arm", { task: task.id });
      world.runUntil(() => task.asks().some(({ kind }) => kind === "push"));
      expect([task.gate("scope").verdict, world.remote.swaps]).toEqual(["fail", []]);

      world.answer(task.asks()[0], "approve");
      task.reaches("merged");
    },
  ));

test("a host of another protocol is refused, and told how to upgrade", () =>
  inWorld({}, (world) => {
    const [machine] = world.machines;
    const { message } = world.refusal(
      "sync_machine",
      { ...machine.request(), protocol: 1 },
      machine.token,
    );
    expect(message).toContain("Install the server's version on this machine");
  }));
