import { describe, expect, test } from "vitest";
import { ProjectPolicy } from "../../src/contract/views/projects.ts";
import { Settings } from "../../src/contract/views/settings.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

async function start() {
  const sandbox = createSandbox();
  const profiles = {
    slow: `echo Begun; ${waitForFile(`${sandbox.root}/go`)}; echo hi > a.txt`,
    talker: "echo Hello",
  };
  const sluice = await startSluice({ sandbox, profiles });
  await sluice.addProject({ merge: "manual" });
  return { sluice, ...(await openDashboard(sluice)) };
}

describe.skipIf(LACKS_CHROMIUM)("the dashboard's controls", () => {
  test("pause, resume, drop, bring back, merge and revert a task", async () => {
    const { sluice, page, problems, button, see, fillIn, choose } = await start();
    const task = await sluice.start("slow");
    await page.goto(`/tasks/${task.id}`);
    await see("Begun");

    await fillIn("Add a checklist item", { Item: "Write the docs" });
    await page.getByLabel("Write the docs").click();
    await see("Checklist, 1 of 1");
    await page.getByLabel("Message", { exact: true }).fill("Keep it short");
    await button("Send").click();
    await page.locator(".message", { hasText: "Keep it short" }).waitFor();

    await choose("Pause", { Reason: "Lunch" });
    await button("Resume").click();
    await choose("Drop");
    await see("Dropped");
    await choose("Bring back");
    await button("Merge when green").click();
    await button("Disarm").waitFor();
    sluice.sandbox.write("go", "");
    await see("Receipt");
    await choose("Revert");
    expect((await sluice.call("list_tasks", {})).tasks).toHaveLength(2);
    expect(problems).toEqual([]);
  });

  test("every setting has a field, and saving a card changes only what was typed", async () => {
    const { sluice, page, problems } = await start();
    const model = { plan: "talker", review: "slow" };
    // Someone who works alone is not shown the team's settings.
    await sluice.call("add_person", { name: "Ada", email: "ada@example.com", role: "member" });
    await sluice.call("update_settings", { model, digest_hour: 9, brakes: false });
    await sluice.call("update_project", {
      project: "shop",
      model,
      setup: "true\ntrue",
      move_after_minutes: 5,
    });
    const pages = [
      {
        path: "/settings",
        schema: Settings,
        read: async () => (await sluice.call("get_workspace", {})).settings,
        typed: { auto_loop_max_retries: "2", digest_hour: "", event_retention_days: "" },
        changed: { auto_loop_max_retries: 2, digest_hour: null },
      },
      {
        path: "/projects/shop",
        schema: ProjectPolicy,
        read: async () => (await sluice.call("get_project", { project: "shop" })).project,
        typed: { stall_minutes: "7.5", move_after_minutes: "", finalization_prompt: "Tidy\nup" },
        changed: { stall_minutes: 7.5, move_after_minutes: null, finalization_prompt: "Tidy\nup" },
      },
    ];
    for (const { path, schema, read, typed, changed } of pages) {
      const before = schema.strip().parse(await read());
      await page.goto(path);
      for (const name of Object.keys(schema.shape))
        await page.locator(`form :is([name=${name}], [name^="${name}."])`).first().waitFor();
      for (const [name, text] of Object.entries(typed))
        await page.locator(`[name=${name}]`).fill(text);
      for (const card of await page.locator("form").all()) {
        await card.getByRole("button", { name: "Save" }).click();
        await card.getByText("Saved").waitFor();
      }
      expect(await read()).toMatchObject({ ...before, ...changed });
    }
    expect(problems).toEqual([]);
  });

  test("set up a workspace: rules, night, machines, recipes, memory and leads", async () => {
    const { sluice, page, problems, button, link, see, fillIn, choose } = await start();
    const project = async () => (await sluice.call("get_project", { project: "shop" })).project;
    await until(async () => (await project()).is_verified);
    const before = await project();
    await page.goto("/projects/shop");
    await page.getByLabel("More protected files").fill("db/**, *.{sql,tf}");
    await page.getByLabel("checks that must report").fill("test (linux, 20), lint");
    for (const card of await page.locator("form").all()) {
      await card.getByRole("button", { name: "Save" }).click();
      await card.getByText("Saved").waitFor();
    }
    expect(await project()).toMatchObject({
      ...before,
      protected: ["db/**", "*.{sql,tf}"],
      required_checks: ["test (linux, 20)", "lint"],
      holds: [],
      is_verified: true,
      base: "main",
    });

    await link("Settings").click();
    await page.getByLabel("Dollars a day").fill("12.5");
    await page.getByLabel("Dollars a day").press("Enter");
    await see("Saved");
    await fillIn("Start a night");
    await see("0 of 20 merges");
    await fillIn("Stop everything");
    await page.getByRole("status").getByRole("button", { name: "Resume" }).click();
    await until(async () => !(await sluice.call("get_workspace", {})).is_stopped);
    expect((await sluice.call("get_workspace", {})).settings.day_budget_usd).toBe(12.5);

    await link("Machines").click();
    await button("Link a machine").click();
    await button("Make a code").click();
    await see(/^sluice link http.* slu_default_/);
    await page.keyboard.press("Escape");

    await link("Recipes").click();
    await fillIn("New recipe", { Name: "tidy", Brief: "Tidy up" });
    await button("Run").waitFor();
    await fillIn("New schedule", { Name: "nightly", When: "0 3 * * *" });
    await see("Runs tidy");

    await link("Memory").click();
    await fillIn("Add a memory", { Title: "Money", Fact: "Whole cents" });
    await see("Whole cents");
    await choose("Edit", { Fact: "Whole öre" }, "Controls for Money");
    await see("Whole öre");

    await link("Leads and chats").click();
    await fillIn("New chat", { "What do you want to know?": "Who are you?", Agent: "talker" });
    await see("Hello");
    await see("idle");
    await choose("Adopt as a lead", { Kind: "billing", Title: "Billing lead", Area: "shop" });
    await page.getByRole("heading", { name: "Billing lead" }).waitFor();
    expect((await sluice.call("list_leads", {})).leads).toMatchObject([
      { kind: "billing", area: [{ project: "shop" }] },
    ]);
    expect(problems).toEqual([]);
  });
});
