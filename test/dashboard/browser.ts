import type { Page } from "playwright-core";
import { onTestFailed, onTestFinished } from "vitest";
import { findChromium, findLightChromium } from "../../scripts/tools.js";
import { createClient } from "../../src/client/index.ts";
import { OPERATIONS } from "../../src/contract/index.ts";
import { perFile } from "../support/per-file.ts";
import { until } from "../support/sandbox.ts";
import type { Sluice } from "../support/sluice.ts";
import { launchChromium } from "./chromium.ts";

/** Pictures are taken in the browser that people use. */
const findBrowser = process.env.SLUICE_SCREENSHOTS ? findChromium : findLightChromium;

/** The tests of a file share one. Each page has a context, and so cookies and storage, of its own. */
const browser = perFile(
  () => launchChromium(findBrowser()),
  (running) => running.close(),
);

/** A signed-in page, with every console error and every request to another origin noted. */
export async function openDashboard(
  sluice: Sluice,
  { signIn = true, deviceScaleFactor = 1, role = "owner" } = {},
) {
  const { url } = sluice.credentials;
  const context = await (await browser()).newContext({
    baseURL: url,
    viewport: { width: 1360, height: 860 },
    deviceScaleFactor,
    reducedMotion: "reduce",
  });
  onTestFinished(() => context.close());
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
    const { token } =
      role === "owner"
        ? sluice.credentials
        : await sluice.call("create_token", { name: role, role });
    const person = createClient({ ...sluice.credentials, token });
    await page.goto((await person.call("create_sign_in_link", {})).path);
    await page.getByRole("heading", { name: "Needs you", exact: true }).waitFor();
  }
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const link = (name: string | RegExp) => page.getByRole("link", { name }).first();
  const see = (text: string | RegExp) =>
    page.getByText(text).locator("visible=true").first().waitFor();
  const loaded = () => page.waitForFunction(() => !document.querySelector("[aria-busy]"));
  const underWay = new Set();
  page.on("request", (request) => underWay.add(request));
  for (const event of ["requestfinished", "requestfailed"])
    page.on(event, (request) => underWay.delete(request));
  page.on("domcontentloaded", () => underWay.clear());
  /** Until the page has drawn all that it reads, and all that this made it read. */
  async function settled() {
    do {
      await until(() => underWay.size === 0);
      await loaded();
      await page.evaluate(
        () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
      );
    } while (underWay.size > 0);
  }
  const dialog = page.getByRole("dialog");
  const field = (label: string) => page.getByLabel(label, { exact: true });
  const confirm = () => dialog.locator("[type=submit]").click();

  /** Fills the open dialog, sends it, and waits for it to be accepted. */
  async function submit(fields: Record<string, string> = {}) {
    for (const [label, value] of Object.entries(fields))
      await dialog.getByLabel(label, { exact: true }).fill(value);
    await loaded();
    await confirm();
    await dialog.waitFor({ state: "detached" });
  }
  async function fillIn(name: string, fields?: Record<string, string>) {
    await button(name).click();
    await submit(fields);
  }
  async function openMenuItem(name: string, menu = "More controls") {
    await button(menu).click();
    await page.getByRole("menuitem", { name, exact: true }).click();
    await dialog.waitFor();
  }
  async function choose(name: string, fields?: Record<string, string>, menu?: string) {
    await openMenuItem(name, menu);
    await submit(fields);
  }
  /** What is said beside a field, once that is a problem or a conflict. */
  const problemOf = (label: string) =>
    page
      .locator(".field:not(.more)", { has: field(label) })
      .getByRole("alert")
      .innerText();
  return {
    page,
    problems,
    button,
    link,
    see,
    loaded,
    settled,
    dialog,
    field,
    confirm,
    submit,
    fillIn,
    openMenuItem,
    choose,
    problemOf,
  };
}

/** The API's names in what a page shows, apart from transcripts, diffs and logs, which are quoted. */
export async function wireNamesOn(page: Page) {
  const shown = await page.evaluate(() => {
    const copy = document.body.cloneNode(true);
    for (const quoted of copy.querySelectorAll(".item, .diff-line, .log, .code-block, textarea"))
      quoted.remove();
    const walker = document.createTreeWalker(copy, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) {
      const { parentElement, data } = walker.currentNode;
      texts.push(parentElement.tagName === "CODE" ? `\`${data}\`` : data);
    }
    for (const element of copy.querySelectorAll("*"))
      texts.push(
        ...["placeholder", "title", "aria-label"].map((name) => element.getAttribute(name) ?? ""),
      );
    return texts.join("\n");
  });
  const operations = OPERATIONS.map(({ name }) => `\`${name}\``).filter((name) =>
    shown.includes(name),
  );
  return [...operations, ...(shown.match(/(?<![\w/.-])[a-z]+(_[a-z]+)+\b/g) ?? [])];
}
