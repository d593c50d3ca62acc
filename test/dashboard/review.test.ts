import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";
import { MARKUP_NAME, startLargeChange } from "./large-change.ts";

shareServer();

/** `npm run screenshots` names a folder here. */
const SCREENSHOTS = process.env.SLUICE_SCREENSHOTS;

async function start(width: number) {
  const world = await startLargeChange();
  const dashboard = await openDashboard(world.sluice);
  const { page, button, settled } = dashboard;
  const isPhone = width < 760;
  await page.setViewportSize({ width, height: 844 });
  const file = (path: string) => page.locator(`section[aria-label="${path}"]`);
  const list = page.locator("nav[aria-label='Changed files']:visible");

  async function goToFile(path: string) {
    if (isPhone) await button(/^Files/).click();
    await list.getByTitle(path, { exact: true }).click();
    await settled();
    return file(path);
  }
  async function photograph(name: string) {
    const overflow = await page
      .locator("[aria-label=Diff]")
      .evaluate((diff) => diff.scrollWidth - diff.clientWidth);
    expect(overflow, name).toBe(0);
    for (const colorScheme of SCREENSHOTS ? (["dark", "light"] as const) : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${SCREENSHOTS}/diff-${name}-${width}-${colorScheme}.png` });
    }
  }
  return { ...world, ...dashboard, isPhone, file, goToFile, photograph };
}

describe.skipIf(LACKS_CHROMIUM)("reviewing 60 files and a lockfile of 40,000 lines", () => {
  test.for([1280, 390])("at %i px: read, comment, see only the fix, approve", async (width) => {
    const world = await start(width);
    const { sluice, repository, task, other, sha, page, button, see, field, file } = world;
    const { goToFile, photograph, problems } = world;
    const fetched = new Set();
    page.on("request", (request) => {
      if (request.url().endsWith("/get_file_diff")) fetched.add(request.postDataJSON().path);
    });
    await page.goto(`/tasks/${task.id}/changes`);
    await file("main.ts").getByText("src/cart.ts").waitFor();
    await world.settled();
    expect(await page.locator(".diff-file").count()).toBe(60);
    expect(fetched.size).toBeLessThan(20);

    await file("package-lock.json").getByRole("button", { name: "Show the diff" }).click();
    await see("This diff is too large to show: 40000 changed lines");
    expect(await file("main.ts").innerText()).toContain("symbolic link");
    expect(await file("run.sh").innerText()).toContain("made executable");
    await photograph("kinds");

    const logo = await goToFile("assets/logo.svg");
    await logo.getByText("96 × 64").nth(1).waitFor();
    await file("assets/dot.png").getByText("1 × 1").waitFor();
    expect(await page.locator(".diff-panes :is(img, script, iframe, object, b)").count()).toBe(0);
    expect(await file(MARKUP_NAME).getByRole("heading").innerText()).toBe(MARKUP_NAME);
    await file("docs/מחירים/цены.md").getByText("<b>Купон</b>").waitFor();
    await photograph("images");

    const cart = await goToFile("src/cart.ts");
    const rowBefore = (text: string) =>
      cart.locator("tr", { hasText: text }).locator("xpath=preceding-sibling::tr[1]").innerText();
    await cart.locator("[data-token~=keyword]", { hasText: "return" }).first().waitFor();
    expect(await cart.locator(".diff-code-delete mark").allInnerTexts()).toEqual(["before", "tax"]);
    expect(await rowBefore("Rounding down")).toContain("Math.floor");
    expect(await rowBefore("This rate is <i>unused</i>")).toContain("RATE_3 ");
    expect(await cart.getByText("Rounding down").count()).toBe(1);
    expect(await cart.innerText()).not.toContain("RATE_26 ");
    await button("Show the next 20 lines").click();
    expect(await cart.locator("tr", { hasText: "RATE_26 " }).innerText()).toMatch(/^\s*31\s/);

    await button("Comment on line 51 of src/cart.ts").click();
    await field("Comment").fill("Round to the nearest cent.");
    await photograph("comment");
    if (!world.isPhone) {
      await button("Split").click();
      await cart.locator("tr", { hasText: /before tax.*after discount/ }).waitFor();
      await photograph("split");
    }
    await button("Done").click();
    await cart.getByLabel("Viewed").check();
    expect(await cart.locator("table").count()).toBe(0);
    await goToFile("src/modules/module-01.ts");
    for (const key of "jjkv") await page.keyboard.press(key);
    expect(await file("src/modules/module-02.ts").getByLabel("Viewed").isChecked()).toBe(true);
    await goToFile("src/modules/module-52.ts");
    await button("Comment on removed line 1 of src/modules/module-52.ts").click();
    await field("Comment").fill("This one should be 3.");

    await page.reload();
    const moved = world.moveBase();
    await button("Review (2)").click();
    await field("Anything else").fill("Nearly there.");
    await photograph("review");
    await world.submit();

    const fixed = await world.nextCommit();
    expect(repository.git(`merge-base ${fixed} main`)).toBe(moved);
    expect(readFileSync(world.heard, "utf8")).toContain(
      [
        "Nearly there.",
        `Comment on src/cart.ts, line 51, at ${sha.slice(0, 7)}:\n> return sum - Math.floor(sum * coupon.rate);`,
        "Round to the nearest cent.",
        `Comment on src/modules/module-52.ts, removed line 1, at ${sha.slice(0, 7)}:\n> export const version = 1;`,
        "This one should be 3.",
      ].join("\n\n"),
    );
    await see("version = 3");
    await see("Math.round");
    const changedLines = () => page.locator(".diff-code-delete, .diff-code-insert").allInnerTexts();
    const theFix = [
      "  return sum - Math.floor(sum * coupon.rate);",
      "  return sum - Math.round(sum * coupon.rate);",
      "export const version = 2;",
      "export const version = 3;",
    ];
    expect(await changedLines()).toEqual(theFix);
    expect(await page.locator(".diff-file").count()).toBe(2);

    await page.goto(`/tasks/${task.id}/changes`);
    expect(await file("src/modules/module-02.ts").getByLabel("Viewed").isChecked()).toBe(true);
    expect(await cart.getByLabel("Viewed").isChecked()).toBe(false);
    await button("Since I last looked").click();
    await until(async () => (await changedLines()).join() === theFix.join());
    await photograph("since");

    const { x, y, width: wide, height } = await button("Approve").boundingBox();
    expect([x + wide <= width, y + height <= 844]).toEqual([true, true]);
    await button("Approve").click();
    expect((await sluice.merged(task)).head).toBe(fixed);
    await page.keyboard.press("n");
    await file("small.txt").waitFor();
    expect(page.url()).toContain(other.id);
    expect(problems).toEqual([]);
  });
});

test.skipIf(LACKS_CHROMIUM)("a file counts as viewed only if all of its change was", async () => {
  const { sluice, run, waiting } = await startScripted({ merge: "manual" });
  const task = await run(["one", "two"].map((word) => `echo ${word} | tee -a read >> skipped`));
  const first = (await waiting(task)).sha;
  const { page, see } = await openDashboard(sluice);
  const viewed = (path: string) =>
    page.locator(`section[aria-label="${path}"]`).getByLabel("Viewed");
  await page.goto(`/tasks/${task.id}/changes`);
  await viewed("read").check();

  await sluice.call("send", { session: task.id, message: "Go on" });
  await until(async () => (await waiting(task)).sha !== first);
  await page.goto(`/tasks/${task.id}/changes?since=${first}`);
  await viewed("read").check();
  await viewed("skipped").check();
  await see("2 of 2 files viewed");

  await page.getByRole("button", { name: "All", exact: true }).click();
  await see("1 of 2 files viewed");
  expect([await viewed("read").isChecked(), await viewed("skipped").isChecked()]).toEqual([
    true,
    false,
  ]);
});
