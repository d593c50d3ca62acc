import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { FOR_WORKERD } from "../../scripts/build/worker.js";
import { createClient } from "../../src/client/index.ts";
import { copyBuild } from "../support/copied-build.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { reservePort } from "../support/ports.ts";
import { createSandbox, ROOT, until } from "../support/sandbox.ts";
import { createMachine } from "../support/sluice.ts";

/** The lower of the free plan's two limits: it allows 1,000 to Cloudflare's own services. */
const FREE_SUBREQUESTS = 50;

/** Written by the first release. It holds the chat "prices", whose transcript has these words. */
const OLD_BACKUP = join(ROOT, "test/e2e/fixtures/backup-format-11.ndjson");
const WORDS = "whole cents";

const linesOf = (backup: string) =>
  backup
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const transcriptsOf = (backup: string) => linesOf(backup).filter((line) => "items" in line);
const signed = (body: string) =>
  `${body}${JSON.stringify({ sha256: createHash("sha256").update(body).digest("hex") })}\n`;

/** The old backup, with copies of its chat. 5,000 make a file of two parts. */
function backupOf(sessions: number): string {
  const lines = linesOf(readFileSync(OLD_BACKUP, "utf8")).slice(0, -1);
  const { rows } = lines.find(({ table }) => table === "conversations");
  const [item] = lines.at(-1).items;
  for (let index = 1; index < sessions; index++) {
    const session = `copy${String(index).padStart(8, "0")}`;
    rows.push([session, session, ...rows[0].slice(2)]);
    lines.push({ session, items: [{ ...item, text: `${index} ${WORDS} ${"修复".repeat(100)}` }] });
  }
  return signed(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

async function startCountedServer() {
  const sandbox = createSandbox();
  const program = copyBuild(sandbox);
  await build({
    ...FOR_WORKERD,
    entryPoints: { index: join(ROOT, "test/support/counted-worker.ts") },
    outdir: join(program, "../worker"),
    logLevel: "error",
  });
  const machine = createMachine(sandbox, "counted", {}, program);
  const up = ["up", "--no-host", "--port", String(await reservePort())];
  let server = await machine.serve(up);
  const read = (path: string) => readFileSync(join(machine.home, path), "utf8");

  async function run(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await machine.cli(args);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  await run("workspace", "create", "large");

  /** The objects of one class whose database, or its log, holds some text. */
  function filesWith(className: string, words: string): string[] {
    const folder = join(machine.home, `server/data/sluice-${className}`);
    const files = readdirSync(folder).filter((name) => /^[0-9a-f]{64}\.sqlite(-wal)?$/.test(name));
    return files.filter((name) => readFileSync(join(folder, name)).includes(words));
  }

  return {
    sandbox,
    run,
    filesWith,
    owner: () => createClient(JSON.parse(read("credentials.json"))),
    async backup(file: string) {
      await run("backup", file);
      return gunzipSync(readFileSync(join(sandbox.root, file))).toString();
    },
    async deleteWorkspace() {
      await run("workspace", "switch", "default");
      await run("workspace", "delete", "large", "--yes");
    },
    kill: () => server.kill(),
    async start() {
      server = await until(() => machine.serve(up));
    },
    /** The most subrequests that one invocation has made, by its kind. */
    highestCounts() {
      const highest = {};
      for (const [, name, count] of read("server/server.log").matchAll(/subrequests (\S+) (\d+)/g))
        highest[name] = Math.max(highest[name] ?? 0, Number(count));
      return highest;
    },
  };
}

function expectWithinFreePlan(counts: Record<string, number>, ...fannedOut: string[]): void {
  expect(Object.entries(counts).filter(([, count]) => count > FREE_SUBREQUESTS)).toEqual([]);
  for (const name of fannedOut) expect(counts[name], name).toBeGreaterThan(0);
}

function sendPart({ options }, query: string, body: string): Promise<Response> {
  return fetch(`${options.url}/v1/workspaces/${options.workspace}/import${query}`, {
    method: "POST",
    headers: { authorization: `Bearer ${options.token}` },
    body,
  });
}

test("5,000 sessions are restored, backed up and deleted within the free plan's subrequests", async () => {
  const server = await startCountedServer();
  const original = backupOf(5_000);
  expect(await server.run("restore", server.sandbox.write("large.ndjson", original))).toMatch(
    /5,?000 sessions/,
  );

  const backup = await server.backup("large.gz");
  expectWithinFreePlan(server.highestCounts(), "Workspace.POST", "Workspace.GET");
  expect(backup).toBe(signed(backup.slice(0, backup.lastIndexOf('{"sha256"'))));
  expect(transcriptsOf(backup)).toEqual(transcriptsOf(original));
  const pages = linesOf(backup).filter(({ table }) => table === "sessions");
  expect(pages.flatMap(({ rows }) => rows)).toHaveLength(5_000);

  await server.deleteWorkspace();
  await server.kill();
  expect(server.filesWith("Transcript", WORDS).length).toBeGreaterThan(1_000);
  await server.start();
  // The workspace's own file lists the copies until the last is erased. A look reads all of it, so
  // frequent looks would take a core from the server.
  await until(() => server.filesWith("Workspace", "copy0000").length === 0, 240_000, 500);
  expect(server.filesWith("Transcript", WORDS)).toEqual([]);
  expect(server.filesWith("Workspace", WORDS)).toEqual([]);
  expectWithinFreePlan(server.highestCounts(), "Workspace.alarm");
}, 480_000);

test("a backup that the first release wrote restores whole", async () => {
  const server = await startCountedServer();
  await server.run("restore", OLD_BACKUP);
  const { items } = await server.owner().call("read_transcript", { session: "prices" });
  expect(items.map((item) => item.text)).toEqual([
    "How are prices stored?",
    "Prices are in whole cents 修复\n",
  ]);
  const { hits } = await server.owner().call("search_conversations", { query: WORDS });
  expect(hits).toHaveLength(1);
});

test("a restore under the name of a workspace that is still being erased keeps every transcript", async () => {
  const server = await startCountedServer();
  const original = backupOf(400);
  const file = server.sandbox.write("large.ndjson", original);
  await server.run("restore", file);
  await server.deleteWorkspace();
  await server.run("workspace", "create", "large");
  await server.run("restore", file);
  expect(transcriptsOf(await server.backup("again.gz"))).toEqual(transcriptsOf(original));
  expectWithinFreePlan(server.highestCounts(), "Workspace.alarm");
});

test("a restore that a restart cuts short is refused, and its transcripts are erased", async () => {
  const server = await startCountedServer();
  const send = (part: number, body = "") =>
    sendPart(server.owner(), `?transfer=cut&part=${part}`, body);
  expect((await send(0, backupOf(100))).status).toBe(202);
  expect((await send(1)).status).toBe(202);
  const written = () => server.filesWith("Transcript", WORDS);
  expect(written()).not.toEqual([]);
  await server.kill();
  await server.start();

  expect(await (await send(2)).text()).toMatch(/interrupted.*Run it again/);
  expect((await server.owner().call("list_projects", {})).projects).toEqual([]);
  await until(() => written().length === 0);
});

test("a part that is too large, or from a command that knows no parts, is refused with the fix", async () => {
  const server = await startCountedServer();
  const whole = await sendPart(server.owner(), "", backupOf(1));
  expect(await whole.text()).toContain("Upgrade it");
  const large = await sendPart(server.owner(), "?transfer=a&part=0", "x".repeat(4_000_001));
  expect(await large.text()).toContain("backup_part_bytes");
});

test("a backlog of alerts waits out a 429, and then goes within the free plan's subrequests", async () => {
  const server = await startCountedServer();
  const owner = server.owner();
  const backlog = Promise.withResolvers();
  const arrivals = [];
  const { url } = await serveOnLoopback(async (request, response) => {
    arrivals.push({ at: Date.now(), id: JSON.parse(await text(request)).id });
    if (arrivals.length > 2) return response.end();
    await backlog.promise;
    const isDate = arrivals.length === 2;
    const retryAt = isDate ? Math.ceil(Date.now() / 1_000 + 3) * 1_000 : Date.now() + 2_000;
    arrivals.at(-1).retryAt = retryAt;
    const header = isDate ? new Date(retryAt).toUTCString() : "2";
    return response.writeHead(429, { "retry-after": header }).end();
  });
  await owner.call("set_alert_channel", { name: "hook", kind: "webhook", url, secret: "key" });
  for (let count = 0; count < 120; count++)
    await owner.call("test_alert_channel", { name: "hook" });
  backlog.resolve(null);

  await until(async () => (await owner.call("list_alert_channels", {})).channels[0].waiting === 0);
  expect(arrivals[1].at).toBeGreaterThanOrEqual(arrivals[0].retryAt);
  expect(arrivals[2].at).toBeGreaterThanOrEqual(arrivals[1].retryAt);
  expect(arrivals).toHaveLength(122);
  expect(new Set(arrivals.map(({ id }) => id)).size).toBe(120);
  expectWithinFreePlan(server.highestCounts(), "Workspace.alarm");
});
