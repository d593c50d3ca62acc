import { describe, expect, test } from "vitest";
import { startScripted } from "../support/scripted.ts";
import { startSluice } from "../support/sluice.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

describe.skipIf(LACKS_CHROMIUM)("the owner", () => {
  test("edits a message, and approves several merges together", async () => {
    const { sluice, run, waiting, repo } = await startScripted({ merge: "manual" });
    const tasks = [];
    for (const name of ["first", "second", "third"])
      tasks.push(await run([`touch ${name}; echo I added ${name}. It has no test yet.`], { name }));
    for (const task of tasks) await waiting(task);
    const { page, dialog, confirm } = await openDashboard(sluice);
    const card = page.getByRole("article", { name: "Merge first into main?" });
    await card.getByRole("button", { name: "Edit message" }).click();
    await dialog.getByLabel("First line").fill("feat: add the first");
    await confirm();
    await card.getByText("feat: add the first").waitFor();

    await page.getByRole("button", { name: "Approve several" }).click();
    await dialog.getByLabel(/^third/).uncheck();
    await confirm();
    for (const task of tasks.slice(0, 2)) await sluice.merged(task);
    expect(repo.git("log -2 --format=%s main").split("\n").sort()).toEqual([
      "feat: add the first",
      "second",
    ]);
  });

  test("compares attempts, tries one, and chooses it", async () => {
    const sluice = await startSluice({
      profiles: {
        brief: "echo one > page; echo Kept it short.",
        thorough: "echo two > page; touch more; echo Covered more.",
      },
    });
    const server =
      'require("http").createServer((_, out) => out.end(require("fs").readFileSync("page"))).listen(process.env.PORT, "127.0.0.1")';
    await sluice.addProject(
      { merge: "manual", preview: "node server.cjs" },
      { files: { "server.cjs": server } },
    );
    const { attempts } = await sluice.call("start_task", {
      project: "shop",
      prompt: "Add coupons",
      attempts: ["brief", "thorough"],
    });
    for (const task of attempts) await sluice.ask(task);
    const { page, confirm } = await openDashboard(sluice);
    await page.goto(`/tasks/${attempts[1].id}`);
    await page.getByRole("button", { name: "Run the app" }).click();
    await page.getByRole("link", { name: "Open the app" }).waitFor();
    const [app] = await Promise.all([
      page.context().waitForEvent("page"),
      page.getByRole("link", { name: "Open the app" }).click(),
    ]);
    expect(await app.locator("body").innerText()).toContain("two");
    expect(await page.context().cookies(app.url())).toEqual([]);

    await page.getByRole("link", { name: "Compare all 2" }).click();
    const card = page.getByRole("article", { name: "Add coupons (2)" });
    expect(await card.innerText()).toMatch(/thorough[^]*2 files[^]*Covered more/);
    await card.getByRole("button", { name: "Choose this one" }).click();
    await confirm();
    await sluice.waitFor(attempts[0], "dropped");
  });
});
