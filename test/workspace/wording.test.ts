import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../src/contract/views/settings.ts";
import { record } from "../../src/workspace/kernel/index.ts";
import { inWorld } from "./world.ts";

test("a change of settings is recorded by their labels", () =>
  inWorld({}, (world) => {
    world.call("update_settings", {
      day_budget_usd: 5,
      brakes: false,
      memory_mode: "manual",
      digest_hour: null,
    });
    expect(world.events("settings_changed").at(-1).text).toBe(
      "Settings changed. Dollars a day: 5. Brakes: Off. With memory, agents may: Save nothing. Hour of the morning digest: None.",
    );
    world.call("update_settings", DEFAULT_SETTINGS);
    world.call("update_project", { project: "shop", launch_timeout_minutes: 5 });
    expect(world.events("project_changed").some(({ text }) => text.includes("Longest turn"))).toBe(
      true,
    );
  }));

test("a refusal marks the operations, fields and choices that it names", () =>
  inWorld({}, (world) => {
    const named = (...call) => world.refusal(...call).parts.flatMap(({ name }) => name ?? []);
    expect(named("update_settings", {}, world.tokenFor("viewer"))).toEqual(["update_settings"]);
    expect(named("update_settings", { day_budget: 1 })).toEqual(["day_budget"]);
    expect(named("create_token", { name: "x", role: "king" })).toEqual(["role", "trusted_client"]);
  }));

test.each(["Raise day_budget_usd.", "Use `resurrect`."])(
  "the world fails a story in which Sluice says: %s",
  (text) =>
    expect(
      inWorld({}, (world) => world.core.transact(null, (tx) => record(tx, "note", text))),
    ).rejects.toThrow(/A person would read/),
);

test("what a person wrote may hold any word", () =>
  inWorld({}, (world) => {
    world.call("note", { text: "Rename user_id, then `drop` it." });
    expect(() => world.wording.checkStored()).not.toThrow();
  }));
