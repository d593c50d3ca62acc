import { describe, expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";
import { startWithApprovals } from "../support/waiting-tasks.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";
import { packet } from "./showcase.ts";

async function start(policy = {}, source = {}) {
  const sandbox = createSandbox();
  const profiles = {
    quick: 'echo "$SLUICE_TASK" > "note-$$.txt"',
    slow: `echo Begun; ${waitForFile(`${sandbox.root}/go`)}; echo hi > "slow-$$.txt"`,
    broken: "exit 1",
    talker: "echo Hello",
    packets: `case "$SLUICE_TASK" in *BAD*) exit 1;; esac; touch "packets/$(echo "$SLUICE_TASK" | cut -d' ' -f1)-work/.DONE"`,
  };
  const sluice = await startSluice({ sandbox, profiles });
  const repository = await sluice.addProject(policy, source);
  return { sluice, repository, call: sluice.call, ...(await openDashboard(sluice)) };
}

describe.skipIf(LACKS_CHROMIUM)("a page says what is so, and offers a way on", () => {
  test("a double click on Run starts one run, and a time limit leaves it alone", async () => {
    const { sluice, call, page, button, link, see, choose } = await start();
    await call("recipe_save", {
      name: "tidy",
      project: "shop",
      kind: "task",
      brief: "Tidy",
      model: "slow",
    });
    await call("recipe_save", {
      name: "look",
      project: "shop",
      kind: "session",
      brief: "Look",
      model: "talker",
    });
    await call("run_recipe", { name: "look" });
    await page.goto("/recipes");
    await page.locator("li", { hasText: "look" }).getByText("succeeded").waitFor();
    await page.locator("li", { hasText: "tidy" }).getByRole("button", { name: "Run" }).dblclick();
    await see("A run of tidy has begun.");
    await choose("Edit", { "Stop a run after, in minutes": "1" }, "Controls for tidy");
    await link(/^Open$/).click();
    await see("Begun");
    await button("Stop").waitFor();
    const { tasks } = await call("list_tasks", {});
    expect(tasks).toHaveLength(1);
    sluice.sandbox.write("go", "");
    await sluice.merged(tasks[0]);
  });

  test("a decline asks first, a revert links to its task once, and a long ask keeps its buttons", async () => {
    const { sluice, waiting, isStillWaiting } = await startWithApprovals();
    const { page, button, link, see, dialog, choose } = await openDashboard(sluice);
    const task = await waiting("coupons");
    await page.route("**/list_asks", async (route) => {
      const json = await (await route.fetch()).json();
      for (const ask of json.asks) ask.detail = "A long story.\n\n".repeat(80);
      await route.fulfill({ json });
    });
    await page.goto(`/tasks/${task.id}`);
    await see("A long story.");
    const [place, box] = [
      await page.locator(".split-attention").boundingBox(),
      await button("Approve").boundingBox(),
    ];
    expect(box.y + box.height).toBeLessThanOrEqual(place.y + place.height);
    await page.unrouteAll({ behavior: "wait" });

    await button("Decline").click();
    expect(await dialog.innerText()).toContain("coupons is dropped");
    await button("Cancel").click();
    expect(await isStillWaiting(task)).toBe(true);

    await button("Approve").click();
    await see("Receipt");
    await choose("Revert");
    await see("Being reverted by");
    await button("More controls").click();
    expect(await page.getByRole("menuitem").allInnerTexts()).toEqual(["Archive"]);
    await page.keyboard.press("Escape");
    await link(/^Open$/).click();
    await page.getByRole("heading", { name: /^Revert/ }).waitFor();
  });

  test("paused, stopped and failed tasks say so", async () => {
    const { sluice, call, page, see } = await start();
    const [paused, stopped, failed] = [
      await sluice.start("slow"),
      await sluice.start("slow"),
      await sluice.start("broken", { name: "doomed" }),
    ];
    for (const task of [paused, stopped])
      await sluice.waitFor(task, ({ is_running }) => is_running);
    await call("pause_task", { task: paused.id, for: "until_resumed", reason: "Lunch", now: true });
    await call("stop", { session: stopped.id });
    for (const [task, word] of [
      [paused, "Paused"],
      [stopped, "Stopped"],
    ]) {
      await page.goto(`/tasks/${task.id}`);
      await page.locator(".page-header .badge", { hasText: word }).waitFor();
    }
    await sluice.waitFor(failed, "failed");
    await page.goto("/board");
    await page
      .locator(".board-column", { hasText: /^Failed/ })
      .getByText("doomed")
      .waitFor();
    await see(/^paused$/);
  });

  test("a dropped need takes no reply and can be removed, and a Tech lead hides nothing", async () => {
    const { sluice, call, page, button, link, see, fillIn } = await start({ merge: "manual" });
    const first = await sluice.start("slow", { name: "first" });
    const second = await sluice.start("quick", { name: "second", needs: [first.id] });
    await call("drop", { task: first.id, reason: "No" });
    await button("Approve").waitFor();
    expect(await button("Reply").count()).toBe(0);

    await call("create_lead", { kind: "tech", model: "talker" });
    await page.goto(`/tasks/${second.id}`);
    await fillIn("Stop waiting for first");
    await sluice.held(second, /^approval/);
    await link(/^Needs you/).click();
    await page.getByRole("article", { name: "second" }).waitFor();
    expect(await page.getByText("Nothing needs you").count()).toBe(0);
    await fillIn("Sign off");
    await sluice.merged(second);
    await see("Nothing needs you");
  });

  test("a batch starts as it was planned, and every batch can still be integrated", async () => {
    const files = Object.fromEntries([
      packet("A-1", "One", "S", []),
      packet("A-2", "Two", "S", []),
    ]);
    const { sluice, call, repository, page, button, link, see, field, fillIn } = await start(
      { model: "packets" },
      { files },
    );
    const newest = async () => (await call("orch_status", { project: "shop" })).batch;
    await page.goto("/batches");
    await button("Plan a batch").click();
    await button("Start 2 packets").waitFor();
    await field("Packets").fill("packets/A-1-work/PROMPT.md");
    await button("Plan").click();
    await button("Start 1 packet").waitFor();
    await field("Packets").fill("all");
    await button("Plan").click();
    await button("Start 2 packets").waitFor();

    repository.commit(Object.fromEntries([packet("A-3", "Three", "S", [])]));
    await button("Start 2 packets").click();
    await until(async () => (await newest()).phase === "failed");
    expect((await newest()).packets).toEqual([]);
    await button("Plan a batch").click();
    await button("Start 3 packets").click();
    const finished = await until(async () => (await newest()).phase === "completed" && newest());

    repository.commit(Object.fromEntries([packet("BAD-1", "Fails", "S", [])]));
    await call("orch_start", {
      project: "shop",
      target: "packets/A-1-work/PROMPT.md packets/BAD-1-work/PROMPT.md",
    });
    await until(async () => (await newest()).can_integrate);
    await button("Integrate").click();
    await see("Only 1 of its 2 packets succeeded.");
    await button("Cancel").click();

    await see("not integrated");
    await link(finished.branch).click();
    await page.getByRole("heading", { name: finished.branch }).waitFor();
    await call("pause_workspace", {});
    await fillIn("Integrate");
    const { batch } = await call("orch_status", { project: "shop", batch: finished.id });
    await call("drop", { task: batch.integration, reason: "Not yet" });
    await call("resume_workspace", {});
    await fillIn("Integrate");
    await sluice.merged({
      id: (await call("orch_status", { project: "shop", batch: finished.id })).batch.integration,
    });
    expect(repository.files()).toContain("packets/A-3-work/.DONE");

    await page.goto("/batches?plan=packets/A-3-work/PROMPT.md");
    await see("No packet is pending here");
    expect(await button(/^Start \d/).count()).toBe(0);
  });

  test("a project follows its relinked machine, and the command line's token has a warning", async () => {
    const sluice = await startSluice({ apart: true, profiles: { quick: "date > now.txt" } });
    await sluice.addProject();
    const { page, button, see, dialog, choose } = await openDashboard(sluice);
    await page.goto("/settings");
    await button("Revoke owner").click();
    expect(await dialog.innerText()).toMatch(
      /you will be signed out.*The sluice command uses this token/,
    );

    const [{ name }] = (await sluice.call("list_machines", {})).machines;
    await until(
      async () => (await sluice.call("get_project", { project: "shop" })).project.is_verified,
    );
    await page.goto("/machines");
    await choose("Revoke", {}, `Controls for ${name}`);
    await see("No machine is linked");
    await button("Link a machine").click();
    await button("Make a code").click();
    const command = await dialog.getByText(/^sluice link/).innerText();
    expect((await sluice.cli(command.split(" ").slice(1))).code).toBe(0);
    await sluice.merged(await sluice.start("quick"));
  });

  test("insights keep today's merges in any time zone, and a night says when it ends", async () => {
    const { sluice, call, page, see, field } = await start();
    await call("update_settings", { time_zone: "Pacific/Kiritimati" });
    await sluice.merged(await sluice.start("quick"));
    await call("update_settings", { time_zone: "Pacific/Pago_Pago" });
    await page.goto("/insights?days=7");
    const merges = page.locator("section", { hasText: /^Merges/ });
    expect(await merges.locator("li").last().innerText()).toMatch(/: 1$/);
    expect(await merges.locator("li").count()).toBe(7);
    expect(await field("Period").inputValue()).toBe("7");

    await call("start_night", { until: Date.now() + 102.5 * 60_000 });
    await page.goto("/settings");
    await see(/It ends in 1h 4[123]m\./);
  });

  test("search pages on, memory names its scope, and chats, leads and projects can be found", async () => {
    const { sluice, call, page, button, link, see, field, dialog, fillIn, choose } = await start();
    const task = await sluice.start("slow", { name: "Fix the cart", machine: "absent" });
    const { session } = await call("start_session", {
      project: "shop",
      name: "Prices",
      prompt: "needle 0",
      model: "talker",
    });
    for (let count = 1; count <= 52; count++)
      await call("send", { session: session.id, message: `needle ${count}` });
    await until(
      async () =>
        (await call("search_conversations", { query: "needle", limit: 100 })).hits.length === 53,
    );
    await page.goto("/search?q=needle");
    await see("There are more.");
    await button("Next page").click();
    await see("needle 0");

    async function goTo(text: string, option: RegExp) {
      await dialog.getByRole("combobox").fill(text);
      await page.getByRole("option", { name: option }).click();
      await page.locator("main:focus").waitFor();
    }
    await page.keyboard.press("Control+k");
    await goTo("Hello", /^Search sessions/);
    expect(await field("Search every session").inputValue()).toBe("Hello");

    await link("Memory").click();
    await fillIn("Add a memory", { Title: "Money", Fact: "Cents" });
    await see("Cents");
    await choose("Edit", { Title: "Amounts" }, "Controls for Money");
    await fillIn("Add a memory", { Title: "Money", Fact: "Is scarce" });
    await see("Is scarce");
    expect(await page.locator("main li .badge").allInnerTexts()).toEqual([
      "Workspace",
      "Workspace",
    ]);
    const { token } = await call("create_token", { name: "helper", role: "client" });
    const scope = (await call("list_memory_scopes", {})).scopes.find(({ name }) => name === "shop");
    await createClient({ ...sluice.credentials, token }).call("save_memory", {
      scope_id: scope.id,
      generation: scope.generation,
      key: "k",
      title: "Tax",
      body: "25%",
    });
    await see("For shop, from helper");

    await until(
      async () => (await call("get_session", { session: session.id })).session.status === "idle",
    );
    await call("archive", { session: session.id });
    await link("Leads and chats").click();
    await field("Which chats").selectOption("archived");
    await page.locator("main").getByRole("link", { name: "Prices" }).click();
    await choose("Bring back");
    await field("Message").waitFor();

    await call("create_lead", { kind: "tech", model: "talker" });
    await call("note", { text: "We do Fix the cart first." });
    await page.setViewportSize({ width: 390, height: 844 });
    for (const [text, option, heading] of [
      ["board", /^Board/, "Tasks"],
      ["shop", /^shop/, "shop"],
      ["tech", /^Tech lead/, "Tech lead"],
    ]) {
      await button("More").click();
      await button("Find a page or a task").click();
      await goTo(text, option);
      await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
    }
    await link("Decision log").click();
    expect(await link("Fix the cart").getAttribute("href")).toBe(`/tasks/${task.id}`);
  });
});
