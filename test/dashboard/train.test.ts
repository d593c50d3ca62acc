import axe from "axe-core";
import { expect, test } from "vitest";
import { startHeldTrain } from "../cli/held-train.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

const NAMES = ["Show delivery dates", "Retry <b>webhooks</b>", "Round prices"];

test.skipIf(LACKS_CHROMIUM)(
  "the train page draws a chain of candidates, the search for a culprit, and what landed",
  async () => {
    const { sluice, tasks, board, exposeCulprit, pass } = await startHeldTrain(NAMES, {
      culprit: NAMES[2],
    });
    const { page, problems, see, link } = await openDashboard(sluice);
    await page.goto("/train");
    await see("Nothing has landed yet");
    await board(...tasks);

    const table = page.getByRole("table", { name: "Candidates for shop · main" });
    const row = (name: string) => table.getByRole("row", { name });
    await table.getByRole("columnheader", { name: "Candidate 3: Testing 3 tasks" }).waitFor();
    await row(`${NAMES[0]} Included Included Included any moment now`).waitFor();
    await row(`${NAMES[1]} Not included Included Included any moment now`).waitFor();
    await row(`${NAMES[2]} Not included Not included Included any moment now`).waitFor();
    expect(await link(NAMES[1]).getAttribute("href")).toBe(`/tasks/${tasks[1].id}`);

    // No event says that time has passed, so only the page's own clock can change the estimate.
    await page.clock.setFixedTime(Date.now() - 120_000);
    await row(NAMES[0]).getByRole("cell", { name: "in about 2 min" }).waitFor();

    exposeCulprit();
    await table.getByRole("columnheader", { name: "Failed 3 tasks" }).waitFor();
    await row(NAMES[2]).getByText("Suspect").waitFor();
    await page.evaluate(axe.source);
    for (const [width, colorScheme] of [
      [1280, "light"],
      [360, "dark"],
    ] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      expect((await page.evaluate(() => window.axe.run(".train"))).violations).toEqual([]);
      const box = await table.boundingBox();
      expect(box.x + box.width).toBeLessThanOrEqual(width);
    }
    await see(/^lands in about/);

    pass();
    const landed = page.getByRole("listitem").filter({ has: page.getByLabel("Merged") });
    await landed.getByRole("link", { name: NAMES[1] }).waitFor();
    await row(NAMES[1]).waitFor({ state: "detached" });
    expect(problems).toEqual([]);
  },
);

test.skipIf(LACKS_CHROMIUM)("a line with no candidate says what holds it up", async () => {
  const { sluice, repo, tasks } = await startHeldTrain(["cart"]);
  repo.commit({ red: "" });
  await sluice.call("arm", { task: tasks[0].id });
  const { page, see } = await openDashboard(sluice);
  await page.goto("/train");
  await see("No candidate is under test.");
  await page
    .locator(".train")
    .getByText(/main itself is red/)
    .waitFor();
});
