import { expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const writing =
  (...paths: string[]) =>
  (turn) => {
    if (turn.role === "reviewer")
      return turn.call("submit_review", {
        verdict: "pass",
        choice: turn.prompt.includes("Attempt 2")
          ? { attempt: 2, reason: "It covers more." }
          : undefined,
      });
    for (const path of paths) turn.files[path] = "ok";
  };
const agents = {
  small: writing("small.txt"),
  large: writing("large.txt", "more.txt"),
  broken: (turn) => void (turn.files["a.txt"] = "bad"),
};

function startAttempts(world, attempts = ["small", "large"], more = {}) {
  const started = world.call("start_task", {
    project: "shop",
    prompt: "Add coupons",
    attempts,
    ...more,
  });
  return started.attempts.map(({ id }) => world.task(id));
}
const statesOf = (tasks) => tasks.map((task) => task.state());
const reasonOf = (world, { id }) =>
  world.call("list_attempts", { task: id }).attempts.find(({ chosen_for }) => chosen_for)
    ?.chosen_for;

test("with review off, the smallest attempt that passes wins", () =>
  inWorld({ agents }, (world) => {
    const tasks = startAttempts(world, ["large", "broken", "small"]);
    tasks[2].reaches("merged");
    expect(statesOf(tasks)).toEqual(["dropped", "dropped", "merged"]);
    expect(Object.keys(world.remote.files())).toEqual(["README.md", "small.txt"]);
    expect(reasonOf(world, tasks[0])).toContain("smallest");
  }));

test("a fresh reviewer chooses among those that pass, and says why", () =>
  inWorld({ agents, project: { review: true } }, (world) => {
    const tasks = startAttempts(world, undefined, { model: { review: "small" } });
    tasks[1].reaches("merged");
    expect([tasks[0].state(), reasonOf(world, tasks[0])]).toEqual([
      "dropped",
      "A reviewer chose it: It covers more.",
    ]);
  }));

test("unarmed attempts wait for the owner, whose approval chooses one", () =>
  inWorld({ agents, project: { merge: "manual" } }, (world) => {
    const tasks = startAttempts(world);
    const follower = world.start("later", { needs: [tasks[0].id], model: "good" });
    world.advance(5 * MINUTE_MS);
    expect(world.call("list_attempts", { task: tasks[1].id }).attempts).toMatchObject([
      { model: "small", size: { files: 1 } },
      { model: "large", size: { files: 2 } },
    ]);
    const asks = tasks.map((task) => task.asks()[0]);
    expect(asks.map(({ is_choice }) => is_choice)).toEqual([true, true]);
    world.answer(asks[1], "approve");
    expect(world.refusal("answer_ask", { ask: asks[0].id, answer: "approve" }).code).toBe(
      "ask_closed",
    );
    tasks[1].reaches("merged");
    follower.reaches("gating");
  }));

test("an attempt that came back ends when the chosen one merges", () =>
  inWorld({ agents, project: { merge: "manual" } }, (world) => {
    const tasks = startAttempts(world);
    world.settle();
    world.call("choose_attempt", { task: tasks[0].id });
    world.call("resurrect", { session: tasks[1].id, reason: "Second thoughts" });
    world.call("arm", { task: tasks[0].id });
    tasks[1].reaches("dropped");
    expect(tasks[0].state()).toBe("merged");
  }));

test("a dropped attempt can come back and be chosen, but not once another has merged", () =>
  inWorld({ agents, project: { merge: "manual" } }, (world) => {
    const tasks = startAttempts(world);
    world.settle();
    world.call("choose_attempt", { task: tasks[0].id });
    world.call("resurrect", { session: tasks[1].id, reason: "Second thoughts" });
    world.call("arm", { task: tasks[1].id });
    world.advance(5 * MINUTE_MS);
    expect(tasks[1].holds()).toContain("merges only if it is chosen");

    world.call("choose_attempt", { task: tasks[1].id });
    tasks[1].reaches("merged");
    expect(world.refusal("resurrect", { session: tasks[0].id, reason: "Again" }).message).toContain(
      "has merged",
    );
  }));

test("a paused attempt does not keep the others waiting", () =>
  inWorld({ agents }, (world) => {
    const tasks = startAttempts(world);
    world.call("pause_task", { task: tasks[0].id, for: "2h", reason: "Later" });
    tasks[1].reaches("merged");
    expect(tasks[0].state()).toBe("dropped");
  }));

test("choosing an attempt that waits for a follower of the other makes no cycle", () =>
  inWorld({ agents, project: { merge: "manual" } }, (world) => {
    const first = world.start("first", { model: "small" });
    const tasks = startAttempts(world, undefined, { needs: [first.id] });
    const follower = world.start("later", { needs: [tasks[0].id], model: "good" });
    world.call("set_needs", { task: tasks[1].id, needs: [follower.id] });
    world.call("choose_attempt", { task: tasks[1].id });
    world.settle();
    expect(tasks[0].asks()).toMatchObject([{ kind: "dependency" }]);
  }));

test("attempts take turns under a running limit of one", () =>
  inWorld({ agents }, (world) => {
    world.call("update_settings", { max_running_tasks: 1 });
    const tasks = startAttempts(world, ["large", "small"]);
    tasks[1].reaches("merged");
  }));
