import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const MANUAL = { project: { merge: "manual" } };

/** A task that waits for approval, and the commit that it first waited with. */
function waiting(world, name = "one") {
  const task = world.start(name);
  world.runUntil(() => task.asks().length > 0);
  return { task, seen: task.get().head };
}

describe("an approval is for the commit that its giver saw", () => {
  test.each([
    ["sign_off", "task"],
    ["done", "session"],
  ])("%s is refused once the agent has submitted another", (operation, field) =>
    inWorld(MANUAL, (world) => {
      const { task, seen } = waiting(world);
      world.call("send", { session: task.id, message: "Once more" });
      world.runUntil(() => task.asks().some(({ sha }) => sha !== seen));

      const refusal = world.refusal(operation, { [field]: task.id, sha: seen });
      expect(refusal.code).toBe("stale_revision");
      expect(refusal.message).toContain(task.get().head.slice(0, 7));
      world.advance(MINUTE_MS);
      expect(world.remote.swaps).toEqual([]);

      world.call(operation, { [field]: task.id, sha: task.get().head.slice(0, 7) });
      task.reaches("merged");
      expect(world.remote.files()["one.txt"]).toBe("good 2");
    }),
  );

  test("an ask's id approves nothing that was pushed after it was raised", () =>
    inWorld(MANUAL, (world) => {
      const task = world.start("one");
      world.settle();
      world.remote.push(task.get().branch, { Dockerfile: "first" });
      world.runUntil(() => task.asks().some(({ kind }) => kind === "gate"));
      const [ask] = task.asks();
      const pushed = world.remote.push(task.get().branch, { Dockerfile: "second" });
      world.runUntil(() => task.asks().some(({ sha }) => sha === pushed));

      expect(world.refusal("answer_ask", { ask: ask.id, answer: "approve" }).code).toBe(
        "ask_closed",
      );
      world.advance(MINUTE_MS);
      expect(world.remote.swaps).toEqual([]);
    }));

  test("a sign-off given before a push was read reaches no later push", () =>
    inWorld(MANUAL, (world) => {
      const { task } = waiting(world);
      const seen = world.remote.push(task.get().branch, { "a.txt": "seen" });
      world.runUntil(() => task.get().head === seen);
      world.call("sign_off", { task: task.id, sha: seen });
      world.remote.push(task.get().branch, { "b.txt": "unseen" });
      world.advance(10 * MINUTE_MS);
      expect(world.remote.swaps).toEqual([]);
      expect(task.asks()).toMatchObject([{ kind: "merge", sha: task.get().head }]);
    }));
});

describe("a night", () => {
  test("leaves waiting what waited for the owner, and merges what comes later", () =>
    inWorld(MANUAL, (world) => {
      const held = [waiting(world, "one"), waiting(world, "two")];
      const { left_waiting } = world.call("start_night", { until: "07:00" });
      expect(left_waiting.map(({ name }) => name).sort()).toEqual(["one", "two"]);
      world.start("three").reaches("merged");
      world.advance(10 * MINUTE_MS);

      expect(Object.keys(world.remote.files())).toEqual(["README.md", "three.txt"]);
      for (const { task } of held) expect(task.asks()).toMatchObject([{ kind: "merge" }]);
    }));

  test("takes all of them when told to", () =>
    inWorld(MANUAL, (world) => {
      const held = [waiting(world, "one"), waiting(world, "two")];
      expect(
        world.call("start_night", { until: "07:00", include_waiting: true }).left_waiting,
      ).toEqual([]);
      for (const { task } of held) task.reaches("merged");
    }));

  test("takes those that it is given, at the commits that were shown", () =>
    inWorld(MANUAL, (world) => {
      const [one, two] = [waiting(world, "one"), waiting(world, "two")];
      const night = (sha) => ({ until: "07:00", include_waiting: [{ task: "one", sha }] });
      expect(world.refusal("start_night", night(two.seen)).code).toBe("stale_revision");
      expect(world.call("start_night", night(one.seen)).left_waiting).toMatchObject([
        { name: "two" },
      ]);
      one.task.reaches("merged");
      expect(world.call("list_waiting").tasks).toEqual([
        { id: two.task.id, name: "two", sha: two.seen },
      ]);
    }));
});

test("an approval past a brake is for the start that it names", () =>
  inWorld({}, (world) => {
    const [a, b] = ["a", "b"].map((name) => world.start(name, { model: "slow" }));
    world.settle();
    world.call("update_settings", { brake_max_running: 2 });
    const start = (worker, name) =>
      worker.turns()[0].try("start_task", { project: "shop", prompt: "Help", name });
    expect(start(a, "wanted").error.code).toBe("brake");
    world.answer(world.call("list_asks").asks[0], "approve");

    expect(start(b, "wanted").error.code).toBe("brake");
    expect(start(a, "another").error.code).toBe("brake");
    expect(start(a, "wanted").result.task.name).toBe("wanted");
    expect(start(a, "wanted").error.code).toBe("brake");
  }));
