import { expect, test } from "vitest";
import { DAY_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const HOOK = { name: "hook", kind: "webhook", url: "https://one.test/a", secret: "key" };

test("a new alert channel never takes the place of another", () =>
  inWorld({}, (world) => {
    world.call("set_alert_channel", { ...HOOK, is_new: true });
    const second = { ...HOOK, url: "https://two.test/b" };
    expect(world.refusal("set_alert_channel", { ...second, is_new: true }).code).toBe("name_taken");
    expect(world.call("list_alert_channels").channels).toMatchObject([
      { origin: "https://one.test" },
    ]);
    expect(world.call("set_alert_channel", second).channel.origin).toBe("https://two.test");
  }));

test("updating an alert channel changes only what is given", () =>
  inWorld({}, (world) => {
    world.call("set_alert_channel", { ...HOOK, dashboard_url: "https://sluice.example/" });
    expect(
      world.call("update_alert_channel", { name: "hook", topics: ["ask"] }).channel,
    ).toMatchObject({
      topics: ["ask"],
      dashboard_url: "https://sluice.example",
      has_secret: true,
    });
    expect(world.refusal("update_alert_channel", { name: "hook", secret: null }).message).toMatch(
      /webhook needs/,
    );
    expect(world.refusal("update_alert_channel", { name: "other" }).code).toBe("not_found");

    world.call("test_alert_channel", { name: "hook" });
    world.core.settleAlert(world.core.claimAlerts()[0], { reason: "No such host" });
    world.call("update_alert_channel", { name: "hook", url: "https://two.test/b" });
    expect(world.core.claimAlerts()).toMatchObject([
      { channel: { url: "https://two.test/b", secret: "key", topics: ["ask"], last_error: null } },
    ]);

    world.call("set_alert_channel", { ...HOOK, name: "phone", kind: "ntfy" });
    expect(
      world.call("update_alert_channel", { name: "phone", secret: null }).channel.has_secret,
    ).toBe(false);
  }));

test("a new schedule never takes the place of another, and an edited one remembers its last run", () =>
  inWorld({}, (world) => {
    world.call("recipe_save", { name: "tidy", project: "shop", kind: "task", brief: "Tidy" });
    const nightly = { name: "nightly", cron: "0 3 * * *", recipe: "tidy" };
    world.call("set_schedule", { ...nightly, is_new: true });
    world.downtime(DAY_MS);
    const edited = { ...nightly, cron: "0 4 * * *" };
    expect(world.refusal("set_schedule", { ...edited, is_new: true }).code).toBe("name_taken");
    expect(world.call("set_schedule", edited).schedule).toMatchObject({
      cron: "0 4 * * *",
      last_at: world.now,
    });
  }));

test("all of a lead's charter but its title can be emptied, and its model can go back to the default", () =>
  inWorld({}, (world) => {
    world.call("create_lead", { kind: "docs", model: "sloppy", area_text: "The manual" });
    const emptied = { goal: "", area_text: "", body: "" };
    expect(world.call("update_lead", { lead: "docs", ...emptied, model: null }).lead).toMatchObject(
      {
        ...emptied,
        title: "Docs lead",
        session: { model: null },
      },
    );
    expect(world.refusal("update_lead", { lead: "docs", title: "" }).code).toBe("invalid_input");
    world.call("send", { session: "docs", message: "Hello" });
    world.settle();
    expect(world.peek("SELECT model FROM launches")).toEqual([{ model: "good" }]);
  }));
