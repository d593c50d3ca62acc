import { spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createSandbox, NODE, SLUICE, until } from "../support/sandbox.ts";
import { type Sluice, startSluice } from "../support/sluice.ts";
import { startWithApprovals } from "../support/waiting-tasks.ts";

const PAGE = 4_096;

function databases({ home }: Sluice, kind = "Workspace") {
  const folder = join(home, "server/data", `sluice-${kind}`);
  const names = readdirSync(folder).filter((name) => /^[0-9a-f]{64}\.sqlite$/.test(name));
  return names.map((name) => join(folder, name));
}

function setAside({ home }: Sluice, file: string) {
  const folder = join(home, "server/damaged");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return readFileSync(
    join(
      folder,
      paths.find((path) => path.endsWith(basename(file))),
    ),
  );
}

function scribble(file: string, from: number, to: number) {
  writeFileSync(file, readFileSync(file).fill(0xa5, from, to));
}

/** Leaves the schema alone, so that the file opens and only a query finds the damage. */
function scribbleOverPagesWith(file: string, word: string) {
  const bytes = readFileSync(file);
  for (let at = PAGE; at < bytes.length; at += PAGE) {
    const page = bytes.subarray(at, at + PAGE);
    if (page.includes(word) && !page.includes("CREATE ")) page.fill(0xa5);
  }
  writeFileSync(file, bytes);
}

/** Stops the server, and has one with no host start and stop, which moves each log into its file. */
async function stopTidily(sluice: Sluice) {
  await sluice.server.kill("SIGTERM");
  expect((await sluice.cli(["backup", "all.gz"])).code).toBe(0);
}

/** What `sluice up` says as it refuses to start. */
async function refusedStart(sluice: Sluice) {
  const env = { SLUICE_HOME: sluice.home };
  const up = sluice.sandbox.spawn([NODE, SLUICE, "up", "--port", "0"], { env });
  up.stdout.once("data", () => up.kill());
  const [said, [code]] = await Promise.all([text(up.stderr), once(up, "exit")]);
  expect(code).toBe(1);
  expect(said).not.toMatch(/\n\s+at |Sluice failed/);
  return said;
}

async function post(
  { credentials: { url, workspace, token } }: Sluice,
  operation: string,
  input = {},
) {
  const response = await fetch(`${url}/v1/workspaces/${workspace}/${operation}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(input),
  });
  return { status: response.status, ...(await response.json()).error };
}

const DAMAGE: Record<string, (file: string) => void> = {
  emptied: (file) => truncateSync(file, 0),
  truncated: (file) => truncateSync(file, statSync(file).size / 2),
  "overwritten at its start": (file) => scribble(file, 0, PAGE),
  "overwritten in its schema": (file) => scribble(file, 100, PAGE),
  "overwritten in its middle": (file) => scribble(file, 20 * PAGE, 22 * PAGE),
};

test.for(Object.keys(DAMAGE))(
  "a database that was %s is named and kept, and a backup mends it",
  async (how) => {
    const { sluice, repository, waiting } = await startWithApprovals();
    const task = await waiting("coupons");
    await stopTidily(sluice);
    const [file] = databases(sluice);
    DAMAGE[how](file);
    const damaged = readFileSync(file);

    const said = await refusedStart(sluice);
    expect(said).toContain(file);
    expect(said).toMatch(/database is damaged[^]*sluice restore FILE/);
    expect((await sluice.cli(["backup", "empty.gz"])).stderr).toContain("database is damaged");
    expect(readFileSync(file).equals(damaged)).toBe(true);

    expect((await sluice.cli(["restore", "all.gz"])).stdout).toContain("Restored 1 task");
    expect(setAside(sluice, file).equals(damaged)).toBe(true);
    await sluice.startServer();
    expect((await sluice.cli(["approve", "coupons"])).code).toBe(0);
    await sluice.merged(task);
    expect(repository.read(`${task.id}.txt`)).toBe("a line");
  },
);

test("a database that has gone is not begun again, until its owner says so", async () => {
  const sluice = await startSluice();
  await sluice.addProject();
  await stopTidily(sluice);
  rmSync(databases(sluice)[0]);

  expect(await refusedStart(sluice)).toMatch(/is missing[^]*--start-afresh/);
  const up = await sluice.serve(["up", "--port", "0", "--start-afresh"]);
  await until(() => up.output().includes("default begins again, empty"));
  expect(JSON.parse((await sluice.cli(["project", "--json"])).stdout)).toEqual({ projects: [] });
});

test("the log beside an emptied database is kept", async () => {
  const sluice = await startSluice();
  await sluice.addProject();
  await sluice.server.kill();
  const [file] = databases(sluice);
  await until(() => post(sluice, "whoami").then(() => false, Boolean));
  truncateSync(file, 0);
  const log = readFileSync(`${file}-wal`);

  expect(await refusedStart(sluice)).toContain("is empty");
  expect(log.length).toBeGreaterThan(0);
  expect(readFileSync(`${file}-wal`).equals(log)).toBe(true);
});

test.for([
  ["emptied", "database_damaged"],
  ["truncated", "unavailable"],
  ["overwritten in its tables", "database_damaged"],
])("a database that is %s under a running server gives 503, with the fix", async ([how, code]) => {
  const sluice = await startSluice();
  await stopTidily(sluice);
  const [file] = databases(sluice);
  const up = await sluice.serve(["up", "--port", "0", "--no-host"]);
  // workerd closes the file of a workspace that nobody calls, and then forgets what it had read.
  await until(() => !existsSync(`${file}-wal`));
  if (how in DAMAGE) DAMAGE[how](file);
  else scribbleOverPagesWith(file, "owner");

  const message = expect.stringMatching(/damaged|lost/);
  const reply = await post(sluice, "get_workspace");
  expect(reply).toEqual({ status: 503, code, message });
  expect(reply.message).toContain("sluice restore FILE");
  if (how === "truncated") await until(() => up.output().includes(`${file} is cut short`));

  await up.kill("SIGTERM");
  expect((await sluice.cli(["restore", "all.gz"])).code).toBe(0);
  await sluice.startServer();
  expect((await post(sluice, "get_workspace")).status).toBe(200);
});

test("a damaged transcript is set aside and named, and the rest goes on", async () => {
  const { sluice, waiting } = await startWithApprovals();
  const task = await waiting("coupons");
  await stopTidily(sluice);
  const [file] = databases(sluice, "Transcript");
  DAMAGE.truncated(file);
  const damaged = readFileSync(file);

  await sluice.startServer();
  expect(await post(sluice, "read_transcript", { session: task.id })).toEqual({ status: 200 });
  expect(sluice.server.output()).toMatch(/is cut short.*transcript of one session/);
  expect(setAside(sluice, file).equals(damaged)).toBe(true);
});

test("a deleted workspace, and one that was only guessed at, are not damage", async () => {
  const sluice = await startSluice();
  for (const line of ["create other", "switch default", "delete other --yes"])
    expect((await sluice.cli(["workspace", ...line.split(" ")])).code).toBe(0);
  const { url, token } = sluice.credentials;
  const credentials = { url, workspace: "guess", token: token.replace("default", "guess") };
  expect((await post({ ...sluice, credentials }, "whoami")).status).toBe(401);

  await sluice.server.kill();
  await sluice.startServer();
  expect((await post(sluice, "whoami")).status).toBe(200);
  expect(sluice.server.output()).not.toContain("damaged");
});

/** Mounting takes root, which a CI runner's own user has through sudo. */
const AS_ROOT = process.env.CI && process.getuid() !== 0 ? ["sudo", "-n"] : [];

function mountSmallDisk(folder: string): boolean {
  const run = (...words: string[]) => {
    const [program, ...rest] = [...AS_ROOT, ...words];
    return spawnSync(program, rest).status === 0;
  };
  const options = `size=16m,uid=${process.getuid()}`;
  if (!run("mount", "-t", "tmpfs", "-o", options, "tmpfs", folder)) return false;
  onTestFinished(() => void run("umount", "--lazy", folder));
  return true;
}

test("a full disk is named, loses nothing, and holds the server only until there is space", async ({
  skip,
}) => {
  skip(process.platform !== "linux", "Only Linux has tmpfs.");
  const sandbox = createSandbox();
  const isMounted = mountSmallDisk(sandbox.folder("sluice"));
  skip(!isMounted && !process.env.CI, "This user cannot mount a small file system.");
  expect(isMounted).toBe(true);
  const sluice = await startSluice({ sandbox, profiles: { agent: "echo hi > a.txt" } });
  await sluice.addProject({ merge: "manual" });
  const task = await sluice.start("agent");
  const ask = await sluice.ask(task);
  const filler = join(sluice.home, "filler");
  const fill = () => sandbox.sh(`cat /dev/zero >> '${filler}' || true`);

  // SQLite gives back its log after a failure, so the disk is filled again before each write.
  const saved: string[] = [];
  const refusals = [];
  for (let number = 0; refusals.length < 4; number++) {
    fill();
    const note = `Note ${number} ${"x".repeat(1_000)}`;
    const reply = await post(sluice, "note", { text: note });
    if (reply.status === 200) saved.push(note);
    else refusals.push(reply);
  }
  const message = expect.stringMatching(/disk (is )?full.*Free some space/);
  for (const refusal of refusals) expect(refusal).toMatchObject({ status: 503, message });
  expect(refusals[0].code).toBe("disk_full");
  await until(() => {
    fill();
    return sluice.server.output().includes(`${sluice.home} is full`);
  });

  rmSync(filler);
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  await sluice.merged(task);
  expect((await sluice.details(task)).launches).toHaveLength(1);
  const notes = (await sluice.call("list_notes", {})).notes.map((note) => note.text);
  expect(notes.filter((note) => note.startsWith("Note ")).sort()).toEqual(saved.sort());

  await sluice.server.kill("SIGTERM");
  fill();
  expect(await refusedStart(sluice)).toMatch(/is full\. Free some space/);
  rmSync(filler);
  await sluice.startServer();
  expect((await sluice.get(task)).state).toBe("merged");
});
