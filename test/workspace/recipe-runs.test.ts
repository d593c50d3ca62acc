import { expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const options = {
  agents: { held: () => ({ until: () => false }), brief: () => ({ reply: "Disk at 80%" }) },
};
const save = (world, kind, model) =>
  world.call("recipe_save", { project: "shop", name: "disks", kind, model, brief: "Look" });
const run = (world) => world.call("run_recipe", { name: "disks" }).run;
const outcomes = (world) =>
  world.call("recipes", { name: "disks" }).recipes[0].runs.map(({ outcome }) => outcome);

test.each(["task", "session"])("a new time limit spares a %s run that has begun", (kind) =>
  inWorld(options, (world) => {
    save(world, kind, "held");
    run(world);
    world.advance(10 * MINUTE_MS);
    world.call("recipe_update", { name: "disks", max_minutes: 5 });
    run(world);
    world.call("recipe_update", { name: "disks", max_minutes: 1 });
    world.advance(4 * MINUTE_MS);
    expect(outcomes(world)).toEqual(["running", "running"]);
    world.advance(2 * MINUTE_MS);
    expect(outcomes(world)).toEqual(["failed", "running"]);
  }),
);

test("a chat run has succeeded once it reports, and its chat stays open to talk to", () =>
  inWorld(options, (world) => {
    save(world, "session", "brief");
    const { session } = run(world);
    world.settle();
    expect(outcomes(world)).toEqual(["succeeded"]);

    world.call("send", { session, message: "Which disk?" });
    world.settle();
    expect(world.turns).toHaveLength(2);
  }));

test("a lead's schedules go with it", () =>
  inWorld(options, (world) => {
    for (const lead of ["docs", "sales"]) {
      world.call("create_lead", { kind: lead, model: "silent" });
      world.call("set_schedule", { name: lead, cron: "0 9 * * *", lead, prompt: "Report" });
    }
    world.call("remove_lead", { lead: "docs" });
    expect(world.call("list_schedules").schedules).toMatchObject([{ name: "sales" }]);
  }));
