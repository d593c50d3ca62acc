import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { startSluice } from "../support/sluice.ts";
import { openDashboard, wireNamesOn } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";
import { startShowcase } from "./showcase.ts";
import { viewsOf } from "./views.ts";

/** `npm run screenshots` names a folder here. */
const SCREENSHOTS = process.env.SLUICE_SCREENSHOTS;

const LOOKS = [
  { look: "light", colorScheme: "light", width: 1280, height: 860 },
  { look: "dark", colorScheme: "dark", width: 1280, height: 860 },
  { look: "phone", colorScheme: "light", width: 360, height: 740 },
  ...(SCREENSHOTS
    ? [
        { look: "phone-light", colorScheme: "light", width: 390, height: 844 },
        { look: "phone-dark", colorScheme: "dark", width: 390, height: 844 },
      ]
    : []),
] as const;

async function seriousFindings(page: Page) {
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
}

/** A graph may scroll within its own frame. Nothing else may be wider than its place. */
function sidewaysScrollers(page: Page) {
  return page.evaluate(() =>
    [
      ...document.querySelectorAll(
        "html, main, .page-body, .split-side, .split-attention, .dialog, .page-header",
      ),
    ]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.className || element.tagName),
  );
}

async function examine(page: Page, name: string) {
  expect.soft(await wireNamesOn(page), name).toEqual([]);
  for (const { look, colorScheme, ...size } of LOOKS) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    expect.soft(await seriousFindings(page), `${name}, ${look}`).toEqual([]);
    expect.soft(await sidewaysScrollers(page), `${name}, ${look}`).toEqual([]);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}-${look}.png` });
  }
}

test.skipIf(LACKS_CHROMIUM)(
  "every page is accessible in both themes, fits a phone, speaks plainly and logs no error",
  { timeout: 400_000 },
  async () => {
    const showcase = await startShowcase();
    const { sluice } = showcase;
    const { page, problems, see, loaded } = await openDashboard(sluice, {
      deviceScaleFactor: SCREENSHOTS ? 1.5 : 1,
    });
    await page.evaluate(axe.source);

    for (const [name, path, words, key] of viewsOf(showcase)) {
      await page.setViewportSize(LOOKS[0]);
      await page.evaluate((to) => history.pushState(null, "", to), path);
      if (key) await page.keyboard.press(key);
      await see(words);
      await loaded();
      await examine(page, name);
      if (key) await page.keyboard.press("Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }
    expect(problems).toEqual([]);
  },
);

test.skipIf(LACKS_CHROMIUM)("so are the first two that a new user sees", async () => {
  const sluice = await startSluice();
  const { page, see } = await openDashboard(sluice, { signIn: false });
  const { path } = await sluice.call("create_sign_in_link", {});
  for (const [name, address, words] of [
    ["signed-out", "/", "sluice open"],
    ["first-steps", path, "From here to a merged task"],
  ]) {
    await page.goto(address);
    await see(words);
    await page.evaluate(axe.source);
    await examine(page, name);
  }
});
