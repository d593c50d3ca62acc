import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import type { Client } from "../src/client/index.ts";
import { launchChromium } from "../test/dashboard/chromium.ts";
import { type Figure, inParallel } from "./figure.ts";
import { median, withLocalServer } from "./local-server.ts";
import { type Entry, writeTranscript } from "./long-transcript.ts";

const TASKS = 10_000;
const TRANSCRIPT_ITEMS = 20_000;
const CHANGES = 60;
const CONNECTIONS = 16;
/** Long enough for the page to be idle again, so that each change is timed alone. */
const BETWEEN_CHANGES_MS = 150;

function entry(index: number): Entry {
  const [at, call] = [Date.now(), `call-${Math.floor(index / 3)}`];
  if (index % 3 === 0)
    return { kind: "tool", at, call, tool: "Bash", text: '{"command": "npm test"}' };
  if (index % 3 === 1) return { kind: "tool_result", at, call, text: "12 passed" };
  return {
    kind: "assistant",
    at,
    text: `Step ${index} is **done**:\n\n- \`cart.js\` changed\n- the tests pass`,
  };
}

const startTask = (client: Client, name: string) =>
  client.call("start_task", {
    project: "bench",
    name,
    prompt: "Change one line",
    machine: "absent",
  });

async function firstLoadBytes(page: Page, signInUrl: string): Promise<number> {
  const scripts: Promise<Buffer>[] = [];
  page.on("response", (response) => {
    if (response.request().resourceType() === "script") scripts.push(response.body());
  });
  await page.goto(signInUrl, { waitUntil: "networkidle" });
  await page.getByRole("heading", { name: "Needs you", exact: true }).waitFor();
  page.removeAllListeners("response");
  return (await Promise.all(scripts)).reduce((sum, body) => sum + gzipSync(body).length, 0);
}

/** Both ends are read on the machine's one clock, so the driver's own delay is not counted. */
async function timeChanges(page: Page, client: Client) {
  await page.evaluate(() => {
    const seenAt: Record<string, number> = {};
    Object.assign(window, { seenAt });
    new MutationObserver(() => {
      const name = document.querySelector(".task-row strong")?.textContent ?? "";
      seenAt[name] ??= performance.timeOrigin + performance.now();
    }).observe(document.body, { childList: true, subtree: true });
  });

  const writes: number[] = [];
  const changes: number[] = [];
  for (let index = 0; index < CHANGES; index++) {
    const name = `change-${index}`;
    const [startedAt, tick] = [Date.now(), performance.now()];
    await startTask(client, name);
    writes.push(performance.now() - tick);
    await new Promise((resolve) => setTimeout(resolve, BETWEEN_CHANGES_MS));
    const seenAt = await page.waitForFunction((key) => Reflect.get(window, "seenAt")[key], name);
    changes.push(Number(await seenAt.jsonValue()) - startedAt);
  }
  return { value: median(changes), floor: median(writes) };
}

const countNodes = (page: Page) => page.evaluate(() => document.querySelectorAll("*").length);

function scrollTo(page: Page, fraction: number): Promise<void> {
  return page
    .locator(".page-body")
    .evaluate((list, to) => list.scrollTo(0, list.scrollHeight * to), fraction);
}

async function mostListNodes(page: Page): Promise<number> {
  let most = 0;
  const last = page.locator(`li[data-index="${TASKS + CHANGES - 1}"]`);
  for (let step = 0; (await last.count()) === 0; step++) {
    if (step > TASKS) throw new Error("The list never reached its last task.");
    await scrollTo(page, 1);
    most = Math.max(most, await countNodes(page));
  }
  return most;
}

async function mostTranscriptNodes(page: Page): Promise<number> {
  await page.locator(`li[data-index="${TRANSCRIPT_ITEMS - 1}"]`).waitFor();
  let most = 0;
  for (let tenth = 10; tenth >= 0; tenth--) {
    await scrollTo(page, tenth / 10);
    await page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))),
    );
    await page.waitForFunction(() => document.querySelector(".unloaded") === null);
    most = Math.max(most, await countNodes(page));
  }
  return most;
}

async function measure(page: Page, client: Client): Promise<Figure[]> {
  const { url } = client.options;
  const session = await writeTranscript(client, "bench", TRANSCRIPT_ITEMS, entry);
  await inParallel(TASKS, CONNECTIONS, (index) => startTask(client, `task-${index}`));

  const { path } = await client.call("create_sign_in_link", {});
  const kilobytes = (await firstLoadBytes(page, url + path)) / 1_000;
  await page.goto(`${url}/tasks`, { waitUntil: "networkidle" });
  const change = await timeChanges(page, client);
  const inList = await mostListNodes(page);
  await page.goto(`${url}/chats/${session}`);
  const inTranscript = await mostTranscriptNodes(page);

  const nodes = { unit: "nodes", at_most: 2_000 };
  return [
    {
      name: "A change until the dashboard shows it, against the write",
      unit: "ms",
      ...change,
      at_most: 10,
    },
    { name: "The dashboard's first load, gzipped", unit: "KB", value: kilobytes, at_most: 200 },
    { name: "Elements in a list of 10,000 tasks", value: inList, ...nodes },
    { name: "Elements in a transcript of 20,000 items", value: inTranscript, ...nodes },
  ];
}

/** Measures the dashboard of the built `program`, in Chromium, on a server of its own. */
export async function measureDashboard(program: string): Promise<Figure[]> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
    return await withLocalServer(program, (owner) => measure(page, owner));
  } finally {
    await browser.close();
  }
}
