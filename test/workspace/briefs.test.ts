import { expect, test } from "vitest";
import { inWorld } from "./world.ts";

/** What each role reads, whole, so that a change to it shows in review. */
test("every brief reads as its golden file", async () => {
  const planner = (turn) =>
    void turn.call("submit_plan", { summary: "One step", plan: "Edit cart.ts." });
  const keeper = (turn) => void turn.call("update_memo", { text: "Waiting for the cart fix." });
  let turns;
  await inWorld({ agents: { planner, keeper }, project: { review: true } }, (world) => {
    world
      .start("cart", {
        prompt: "Fix the cart's total.",
        scope: ["cart.txt"],
        plan: true,
        model: { plan: "planner", implement: "sloppy" },
      })
      .reaches("merged");
    world.call("start_session", {
      project: "shop",
      name: "question",
      prompt: "Where is tax added?",
      model: "silent",
    });
    world.start("tax", { model: "slow" });
    world.start("receipts", { needs: ["tax"] });
    world.call("create_lead", { kind: "tech", model: "silent" });
    world.call("create_lead", { kind: "billing", model: "keeper", area: [{ project: "shop" }] });
    for (const session of ["tech", "billing", "billing"]) {
      world.call("send", { session, message: "How are things?" });
      world.settle();
    }
    turns = world.turns;
  });

  const last = (name, role) => turns.findLast((turn) => turn.name === name && turn.role === role);
  const readers = {
    worker: last("cart", "worker"),
    planner: last("cart", "planner"),
    reviewer: last("cart", "reviewer"),
    chat: last("question", "chat"),
    "tech-lead": last("tech", "lead"),
    lead: last("billing", "lead"),
  };
  for (const [name, { brief, prompt }] of Object.entries(readers)) {
    const text = `${brief}\n\n--- prompt ---\n\n${prompt}\n`.replace(
      /\b(?=[a-z]*\d)[0-9a-z]{7,12}\b/g,
      "ID",
    );
    await expect(text).toMatchFileSnapshot(`golden/${name}.md`);
  }
});
