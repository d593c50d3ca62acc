import { onTestFailed, onTestFinished } from "vitest";
import type { Sluice } from "../support/sluice.ts";
import { launchChromium } from "./chromium.ts";

/** A signed-in page, with every console error and every request to another origin noted. */
export async function openDashboard(sluice: Sluice, { signIn = true, deviceScaleFactor = 1 } = {}) {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { url } = sluice.credentials;
  const context = await browser.newContext({
    baseURL: url,
    viewport: { width: 1360, height: 860 },
    deviceScaleFactor,
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();

  const problems: string[] = [];
  page.on("console", (message) => {
    if (message.type() === "error") problems.push(`${message.text()} ${message.location().url}`);
  });
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("request", (request) => {
    if (!request.url().startsWith(url)) problems.push(`Asked for ${request.url()}`);
  });
  onTestFailed(() => console.error(`The browser was at ${page.url()}`, problems));

  if (signIn) {
    await page.goto((await sluice.call("create_sign_in_link", {})).path);
    await page.getByRole("heading", { name: "Needs you", exact: true }).waitFor();
  }
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const link = (name: string | RegExp) => page.getByRole("link", { name }).first();
  const see = (text: string | RegExp) =>
    page.getByText(text).locator("visible=true").first().waitFor();
  const loaded = () => page.waitForFunction(() => !document.querySelector("[aria-busy]"));
  return { page, problems, button, link, see, loaded };
}
