import { expect, test } from "vitest";
import { inWorld } from "./world.ts";

/** It describes its change as the list says, turn by turn. */
const describing =
  (...titles: string[]) =>
  (turn) => {
    turn.files["cart.txt"] = "ok";
    turn.call("describe_change", { title: titles[turn.number - 1] ?? titles.at(-1) });
  };
function withHook(world) {
  world.remote.push("main", { ".husky/commit-msg": "commitlint" });
}
const titleOf = (world, task) => world.call("get_task_details", { task: task.id }).message.title;

test("a message that the hook refuses goes back to its agent, which need not commit again", () =>
  inWorld({ agents: { it: describing("coupons", "feat: add coupons") } }, (world) => {
    withHook(world);
    const task = world.start("cart", { model: "it" }).reaches("merged");
    expect(task.turns()[1].prompt).toContain("The type is missing.");
    expect([titleOf(world, task), world.events("task_submitted").length]).toEqual([
      "feat: add coupons",
      1,
    ]);
  }));

test("an agent that keeps to a refused message brings the owner in", () =>
  inWorld({ agents: { it: describing("coupons") } }, (world) => {
    withHook(world);
    const task = world.start("cart", { model: "it" });
    world.runUntil(() => task.asks().length > 0);
    expect(task.asks()[0].detail).toContain("commit-msg hook refuses");
  }));

test("a task that is stuck on its message goes on once the owner has written a good one", () => {
  const stubborn = (turn) => {
    describing("coupons")(turn);
    turn.files[`try-${turn.number}.txt`] = "ok";
  };
  return inWorld({ agents: { it: stubborn } }, (world) => {
    withHook(world);
    const task = world.start("cart", { model: "it" });
    world.runUntil(() => task.asks().length > 0);
    expect(task.asks()[0].title).toContain("message failed twice");
    world.call("describe_change", { task: task.id, title: "feat: add coupons" });
    world.settle();
    expect(task.asks().map(({ kind }) => kind)).toEqual(["merge"]);
    world.answer(task.asks()[0], "approve");
    task.reaches("merged");
  });
});

test("the owner's edit is judged too, and no agent replaces it", () =>
  inWorld(
    {
      agents: {
        it: (turn) => (turn.number === 1 ? describing("feat: add coupons")(turn) : undefined),
      },
      project: { merge: "manual" },
    },
    (world) => {
      withHook(world);
      const task = world.start("cart", { model: "it" });
      world.settle();
      expect(task.asks()[0].detail).toContain("It lands as:\n│ feat: add coupons");
      world.call("describe_change", { task: task.id, title: "Coupons" });
      world.settle();
      expect([task.asks().map(({ kind }) => kind), task.turns().length]).toEqual([["gate"], 1]);

      world.call("describe_change", {
        task: task.id,
        title: "fix: round coupons",
        body: "Sluice-Task: other",
      });
      world.settle();
      expect(task.asks()[0].detail).toMatch(/│ fix: round coupons\n\nApprove/);
      let refusal;
      world.laptop.agents.it = (turn) => {
        try {
          turn.call("describe_change", { title: "feat: mine" });
        } catch (error) {
          refusal = error.message;
        }
      };
      world.call("send", { session: task.id, message: "Look again" });
      world.settle();
      expect([refusal, titleOf(world, task)]).toEqual([
        expect.stringContaining("A person has written"),
        "fix: round coupons",
      ]);
    },
  ));
