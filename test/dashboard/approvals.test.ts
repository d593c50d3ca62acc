import { describe, expect, test } from "vitest";
import { waitForFile } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { FAR_OFF, startWithApprovals } from "../support/waiting-tasks.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

shareServer();

async function start() {
  const world = await startWithApprovals();
  const dashboard = await openDashboard(world.sluice);
  const { page, openMenuItem: choose } = dashboard;

  /** Changes what the server answers to one operation, on its way to the page. */
  const alter = (operation: string, change: (result) => void) =>
    page.route(`**/${operation}`, async (route) => {
      const json = await (await route.fetch()).json();
      change(json);
      await route.fulfill({ json });
    });

  return { ...world, ...dashboard, choose, alter };
}

describe.skipIf(LACKS_CHROMIUM)("an approval in the dashboard", () => {
  test.for(["Sign off", "Finish"])("%s is for the commit that it opened on", async (action) => {
    const { sluice, page, dialog, choose, confirm, waiting, resubmit, isStillWaiting } =
      await start();
    const task = await waiting("coupons");
    await page.goto(`/tasks/${task.id}`);
    await choose(action);
    const newer = await resubmit(task);
    await page.locator("article", { hasText: newer }).waitFor();

    expect(await dialog.innerText()).toContain(task.short);
    await confirm();
    expect(await dialog.getByRole("alert").innerText()).toContain(`is now at ${newer}`);
    expect(await isStillWaiting(task)).toBe(true);

    await page.keyboard.press("Escape");
    await choose(action);
    expect(await dialog.innerText()).toContain(newer);
    await confirm();
    expect((await sluice.merged(task)).head).toContain(newer);
  });

  test("Finish, opened before there was a commit, does not approve the first one", async () => {
    const { sluice, page, see, dialog, choose, confirm, isStillWaiting } = await start();
    const go = `${sluice.sandbox.root}/go`;
    sluice.configure({ profiles: { agent: `echo Begun; ${waitForFile(go)}; echo hi > a.txt` } });
    const task = await sluice.start("agent");
    await page.goto(`/tasks/${task.id}`);
    await see("Begun");
    await choose("Finish");
    sluice.sandbox.write("go", "");
    const { sha } = await sluice.ask(task);

    await confirm();
    expect(await dialog.getByRole("alert").innerText()).toContain(sha.slice(0, 7));
    expect(await isStillWaiting(task)).toBe(true);
  });

  test("an older commit's diff says so, and nothing beside it approves", async () => {
    const { sluice, page, problems, button, link, see, waiting, resubmit } = await start();
    const task = await waiting("coupons");
    const newer = await resubmit(task);
    await page.goto(`/tasks/${task.id}/changes?sha=${task.sha}`);
    await see("a line");
    await see(`Commit ${newer} waits for your answer.`);

    expect(await button(/^(Approve|Sign off|Merge when green)$/).count()).toBe(0);
    await see(`This diff is outdated. It shows ${task.short}, and the newest commit is ${newer}.`);
    await button("Status").click();
    await page.locator("article", { hasText: newer }).waitFor();
    expect(await button("Approve").count()).toBe(0);
    await button("Close").click();
    await button("More controls").click();
    await page.getByRole("menuitem", { name: "Drop" }).waitFor();
    expect(await page.getByRole("menuitem", { name: /Sign off|Finish/ }).count()).toBe(0);
    await page.keyboard.press("Escape");

    await link("Show the newest").click();
    await button("Approve").click();
    expect((await sluice.merged(task)).head).toContain(newer);
    expect(problems).toEqual([]);
  });

  test("a newer commit does not replace the diff that is being read", async () => {
    const { page, button, see, waiting, resubmit } = await start();
    const task = await waiting("coupons");
    await page.goto(`/tasks/${task.id}/changes`);
    await see("a line");
    await see(`Commit ${await resubmit(task)} waits for your answer.`);

    expect(await button("Approve").count()).toBe(0);
    await see("This diff is outdated");
    expect(await page.locator(".diff-line").count()).toBe(1);
  });

  test("a double click merges one task, and not the card that slides under it", async () => {
    const { sluice, page, button, waiting, isStillWaiting } = await start();
    const [first, second] = [await waiting("one"), await waiting("two")];
    await page.reload();
    await page.getByText("1 file changed").nth(1).waitFor();
    const { x, y } = await button("Approve").first().boundingBox();

    // On a busy machine the card takes longer than the gap of a double click to go.
    const hasSlid = page.waitForFunction(() => document.querySelectorAll("article").length === 1);
    await page.mouse.click(x + 20, y + 10);
    await Promise.all([page.waitForTimeout(200), hasSlid]);
    await page.mouse.click(x + 20, y + 10);

    await sluice.merged(first);
    expect(await isStillWaiting(second)).toBe(true);
    expect(await button("Approve").boundingBox()).toMatchObject({ x, y });
    await button("Approve").click();
    await sluice.merged(second);
  });

  test("a night lists what waits, and merges only what is ticked, as it was shown", async () => {
    const { sluice, page, button, see, dialog, confirm, waiting, resubmit, isStillWaiting } =
      await start();
    const [ticked, left] = [await waiting("ticked"), await waiting("left")];
    await page.goto("/settings");
    async function tick() {
      await button("Start a night").click();
      await dialog.getByLabel("Until").fill(FAR_OFF);
      expect(await dialog.innerText()).toContain(left.short);
      await dialog.getByLabel("ticked").check();
    }

    await tick();
    const newer = await resubmit(ticked);
    await confirm();
    expect(await dialog.getByRole("alert").innerText()).toContain(`is now at ${newer}`);
    expect((await sluice.call("get_workspace", {})).night).toBeNull();

    await page.reload();
    await tick();
    await confirm();
    await sluice.merged(ticked);
    await see("Left waiting for your approval: left.");
    expect(await isStillWaiting(left)).toBe(true);
  });

  test("landing a stack is for the commits that its dialog lists", async () => {
    const { sluice, page, button, dialog, confirm, waitingStack, resubmit, isStillWaiting } =
      await start();
    const task = await waitingStack();
    await page.goto("/stacks");
    await button("Land the stack").click();
    expect(await dialog.innerText()).toContain(task.short);
    const newer = await resubmit(task);
    await confirm();
    expect(await dialog.getByRole("alert").innerText()).toContain(`is now at ${newer}`);
    expect(await isStillWaiting(task)).toBe(true);

    await page.reload();
    await button("Land the stack").click();
    await confirm();
    await sluice.merged(task);
  });

  test.for([
    ["push", "push held back", ["Push it", "Reply to the agent", "Drop the task"]],
    ["edits", "edits in the worktree", ["Add the edits", "Reply", "Merge without them"]],
    ["stuck", "keeps failing", ["Try again now", "Reply", "Decline"]],
  ])("the buttons of a %s ask say what they do", async ([kind, label, buttons]) => {
    const { page, see, alter, waiting } = await start();
    await waiting("coupons");
    await alter("list_asks", ({ asks }) => Object.assign(asks[0], { kind }));
    await page.reload();
    await see(label);
    expect(await page.locator("article button").allInnerTexts()).toEqual(buttons);
  });

  test("the task page names work that was set aside, with the command that gets it", async () => {
    const { page, see, alter, waiting } = await start();
    const task = await waiting("coupons");
    await alter("get_task_details", ({ kept }) =>
      kept.push({
        reason: "Your <b>edits</b> were left out of the merge.",
        machine: "laptop",
        repository: "/home/me/my work/shop.git",
        ref: "refs/sluice/kept/1",
        at: Date.now(),
      }),
    );
    await page.goto(`/tasks/${task.id}`);
    await see("Your <b>edits</b> were left out of the merge.");
    await see("in your checkout on laptop");
    await see("git fetch '/home/me/my work/shop.git' refs/sluice/kept/1");
  });
});
