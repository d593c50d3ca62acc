import { describe, expect, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { until } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { startWithApprovals } from "../support/waiting-tasks.ts";
import { openDashboard, wireNamesOn } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

shareServer();

async function start() {
  const world = await startWithApprovals();
  return { ...world, ...(await openDashboard(world.sluice)) };
}

describe.skipIf(LACKS_CHROMIUM)("what a person types", () => {
  test("a form follows changes made elsewhere, and a clash is theirs to settle", async () => {
    const { sluice, page, button, see, field, problemOf } = await start();
    const project = async () => (await sluice.call("get_project", { project: "shop" })).project;
    const change = (changes) => sluice.call("update_project", { project: "shop", ...changes });
    const save = (label: string) => field(label).press("Enter");
    await change({ merge: "auto" });
    await page.goto("/projects/shop");
    await field("More protected files").fill("db/**");
    await change({ merge: "manual" });
    await until(async () => (await field("A task that passes").inputValue()) === "manual");
    const sent = page.waitForRequest("**/update_project");
    await save("More protected files");
    expect((await sent).postDataJSON()).toEqual({
      project: (await project()).id,
      protected: ["db/**"],
    });
    await see(/^Saved$/);

    for (const [choice, theirs, stands] of [
      ["Use theirs", "make one", "make one"],
      ["Keep mine", "make two", "npm test"],
    ]) {
      await field("Check command").fill("npm test");
      await change({ check: theirs });
      await save("Check command");
      expect(await problemOf("Check command")).toContain(`changed to “${theirs}” elsewhere`);
      expect((await project()).check).toBe(theirs);
      await button(choice).click();
      await save("Check command");
      await page
        .locator("form", { has: field("Check command") })
        .getByText("saved")
        .waitFor();
      expect((await project()).check).toBe(stands);
    }
  });

  test("a clash is found even while the page hears of no changes", async () => {
    const { sluice, page, field, problemOf } = await start();
    await page.routeWebSocket(/./, () => undefined);
    await page.goto("/settings");
    await field("Tasks running at once").fill("3");
    await sluice.call("update_settings", { max_running_tasks: 9 });
    await field("Tasks running at once").press("Enter");
    expect(await problemOf("Tasks running at once")).toContain("“9”");
    expect((await sluice.call("get_workspace", {})).settings.max_running_tasks).toBe(9);
  });

  test("an edit that another has made too is spent, a password is not stored, and a lost reply costs nothing", async () => {
    const { sluice, page, button, see, field, dialog, confirm } = await start();
    await page.goto("/projects/shop");
    await field("A task that passes").selectOption("auto");
    await sluice.call("update_project", { project: "shop", merge: "auto" });
    await button("Discard").waitFor({ state: "detached" });
    await sluice.call("update_project", { project: "shop", merge: "manual" });
    await until(async () => (await field("A task that passes").inputValue()) === "manual");

    await field("Repository").fill("https://me:hunter2@example.com/shop.git");
    expect(await field("Repository").inputValue()).toContain("hunter2");
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("hunter2");

    await page.route("**/start_task", (route) => route.fetch().then(() => route.abort()));
    await button("New task").click();
    await field("What should the agent do?").fill("Only once");
    await confirm();
    await see("Sluice does not answer");
    await page.unrouteAll({ behavior: "wait" });
    await confirm();
    await dialog.waitFor({ state: "detached" });
    expect((await sluice.call("list_tasks", {})).tasks).toHaveLength(1);
  });

  test("a refusal stands beside its field, in the page's words", async () => {
    const { sluice, page, button, field, confirm, problemOf } = await start();
    await page.goto("/projects/shop");
    const label = "Longest turn, in minutes";
    for (const [text, problem] of [
      ["99999", "must be at most 10080"],
      ["1,5", "must be a number"],
    ]) {
      await field(label).fill(text);
      await field(label).press("Enter");
      expect(await problemOf(label)).toBe(`“${label}” ${problem}.`);
    }
    await field("Repository").fill(" ");
    await field("Repository").press("Enter");
    expect(await problemOf("Repository")).toBe("This cannot be empty.");
    expect(await page.getByText("Saved").count()).toBe(0);

    await page.goto("/projects");
    await button("Add a project").click();
    await field("Repository").fill(
      (await sluice.call("get_project", { project: "shop" })).project.repo,
    );
    await confirm();
    expect(await problemOf("Name")).toBe(
      "A project named shop exists. Choose another name, or use “Rules”.",
    );
    expect(await wireNamesOn(page)).toEqual([]);
  });

  test("the rules correct a repository's path, its machine and the forge's address", async () => {
    const { sluice, repository, page, link, see, field } = await start();
    const project = async () => (await sluice.call("get_project", { project: "shop" })).project;
    await sluice.call("update_project", { project: "shop", repo: `${repository.url}-moved` });
    await page.goto("/train");
    await link("Open the rules of shop").click();
    expect(await field("Machine with these paths").inputValue()).toBe((await project()).machine);
    await field("Repository").fill(repository.url);
    await field("Repository").press("Enter");
    await until(async () => (await project()).is_verified);

    const { url } = await serveOnLoopback((_, response) => response.writeHead(404).end());
    await field("Pull requests on").selectOption("gitea");
    await field("The forge's address").fill(url);
    await field("The forge's address").press("Enter");
    await see(/^Saved$/);
    expect((await project()).forge).toEqual({ kind: "gitea", url });
    await field("Pull requests on").selectOption("");
    await field("Repository").press("Enter");
    await until(async () => (await project()).forge === null);
  });

  test("a new channel or schedule never replaces one, and a schedule can be read and edited", async () => {
    const { sluice, page, button, see, field, confirm, fillIn, choose, problemOf } = await start();
    const [first, second] = await Promise.all(
      [1, 2].map(() => serveOnLoopback((_, response) => response.end())),
    );
    await page.goto("/settings");
    await fillIn("Add a channel", { Address: first.url });
    await button("Add a channel").click();
    await field("Address").fill(second.url);
    await field("Secret").fill("hunter2");
    await confirm();
    expect(await problemOf("Name")).toContain("ntfy");
    expect((await sluice.call("list_alert_channels", {})).channels).toMatchObject([
      { origin: first.url },
    ]);
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toMatch(
      /hunter2|127\.0\.0\.1/,
    );

    await sluice.call("create_lead", { kind: "billing", model: "agent" });
    await page.goto("/recipes");
    await fillIn("New schedule", { Name: "daily", Prompt: "Any news?", When: "0 3 * * *" });
    await see("Any news?");
    await button("New schedule").click();
    for (const [label, text] of Object.entries({
      Name: "daily",
      Prompt: "Other",
      When: "0 4 * * *",
    }))
      await field(label).fill(text);
    await confirm();
    expect(await problemOf("Name")).toContain("daily");
    await button("Cancel").click();
    await choose("Edit", { When: "0 5 * * *" }, "Controls for daily");
    expect((await sluice.call("list_schedules", {})).schedules).toMatchObject([
      { cron: "0 5 * * *", lead: "billing", prompt: "Any news?" },
    ]);

    await sluice.call("remove_lead", { lead: "billing" });
    await button("Controls for daily").waitFor({ state: "detached" });
  });

  test("a message, a reply and a new task survive tabs, new turns and reloads", async () => {
    const { sluice, page, button, link, field, dialog, waiting, resubmit } = await start();
    const task = await waiting("coupons");
    await page.goto(`/tasks/${task.id}`);
    await field("Message").fill("Half a thought");
    await button("Reply").click();
    await field("Your reply").fill("Half a reply");
    await link("Commits").click();
    await link("Transcript").click();
    await resubmit(task);
    await page.reload();
    expect(await field("Message").inputValue()).toBe("Half a thought");
    expect(await field("Your reply").inputValue()).toBe("Half a reply");

    await button("New task").click();
    await field("What should the agent do?").fill("A long prompt");
    await page.keyboard.press("Escape");
    await dialog.waitFor({ state: "detached" });
    const other = await page.context().newPage();
    await other.goto("/");
    await other.getByRole("button", { name: "New task" }).click();
    expect(await other.getByLabel("What should the agent do?").inputValue()).toBe("A long prompt");

    await button("Send").click();
    await until(async () => (await field("Message").inputValue()) === "");
    await until(async () =>
      (await sluice.transcript(task)).some(({ text }) => text.includes("Half a thought")),
    );
  });

  test("a draft comment stays on its line of its commit, and a blank one is not sent", async () => {
    const { sluice, page, button, link, see, field, waiting, resubmit } = await start();
    const task = await waiting("coupons");
    await page.goto(`/tasks/${task.id}/changes`);
    await button(/^Comment on line 1/).click();
    await field("Comment").fill("  \n ");
    await button("Review").click();
    await button("Send to the agent").click();
    await see("This cannot be empty.");
    await button("Cancel").click();
    await field("Comment").fill("Why this line?");

    await resubmit(task);
    await link("Show the newest").click();
    await see(`You have a comment on ${task.short} that is not sent.`);
    expect(await field("Comment").count()).toBe(0);
    expect(await page.locator(".diff-remark").count()).toBe(0);
    await link("Go to it").click();
    await page.locator(".diff-widget", { hasText: "Why this line?" }).waitFor();

    await button("Review (1)").click();
    await field("Anything else").fill("x".repeat(8_000));
    await button("Send to the agent").click();
    await see("longer than one message may be");
    await field("Anything else").fill("");
    await button("Send to the agent").click();
    const comments = await until(async () => {
      const found = (await sluice.transcript(task)).filter(({ text }) =>
        text.includes("Comment on"),
      );
      return found.length > 0 && found;
    });
    expect(comments).toHaveLength(1);
    expect(comments[0].text).toContain(`line 1, at ${task.short}:\n> a line\n\nWhy this line?`);
  });
});
