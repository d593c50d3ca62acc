import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { createClient } from "../src/client/index.ts";
import { listFolder } from "../src/host/disk/files.ts";
import { until } from "./figure.ts";

/** A pipe is the one thing outside its folder that a confined command can write to. */
const SIGNAL = 'echo > "$HOME/signals/ran"';
/** Signals that it runs, and changes one file. */
export const AGENT = `${SIGNAL}; echo done > "$SLUICE_TASK.txt"`;
const SETTLE_MS = 300;

/** The same repository again, for the script that Sluice is measured against. */
export const twinOf = (repo: string) => repo.replace(/\.git$/, "-twin.git");

export type Workbench = Awaited<ReturnType<typeof open>>;

/** Runs the built `sluice up`, host included, in a home of its own, for as long as `use` takes. */
export async function withWorkbench<Result>(
  program: string,
  use: (bench: Workbench) => Promise<Result>,
  limits: object = { slots: 8, max_load: 1_000 },
) {
  const root = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  const bench = await open(program, root, limits);
  try {
    return await use(bench);
  } finally {
    bench.server.kill();
    await once(bench.server, "exit");
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

function openPipe(root: string, name: string): Socket {
  const path = join(root, "signals", name);
  execFileSync("mkfifo", [path]);
  return new Socket({ fd: openSync(path, "r+"), writable: false }).resume().unref();
}

async function open(program: string, root: string, limits: object) {
  const home = join(root, "sluice");
  const env = { PATH: process.env.PATH, HOME: root, SLUICE_HOME: home };
  for (const folder of [home, join(root, "signals")]) mkdirSync(folder);
  writeFileSync(
    join(root, ".gitconfig"),
    "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n",
  );
  const profiles = {
    agent: { engine: "command", command: AGENT },
    upgrader: { engine: "command", command: `${AGENT}; echo {} > package-lock.json` },
    replayer: {
      engine: "command",
      command: 'git apply --index --allow-empty "$HOME/signals/$SLUICE_TASK.patch"',
    },
    approver: { engine: "command", command: `sluice call submit_review '{"verdict": "pass"}'` },
    sleeper: { engine: "command", command: `${SIGNAL}; sleep 3` },
    writer: {
      engine: "command",
      command: 'seq -f "$SLUICE_TASK says %07.0f" 714000 > "$SLUICE_TASK.txt"',
    },
  };
  writeFileSync(
    join(home, "host.json"),
    JSON.stringify({
      ...limits,
      default_profile: "agent",
      expose: ["~/signals"],
      profiles,
    }),
  );

  const [signals, installed] = [openPipe(root, "ran"), openPipe(root, "installed")];
  let installs = 0;
  installed.on("data", (lines: Buffer) => (installs += lines.length));

  const server = spawn(process.execPath, [program, "up", "--port", "0", "--json"], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(server.stdout, "data");
  const owner = createClient(JSON.parse(readFileSync(join(home, "credentials.json"), "utf8")));
  const run = (file: string, ...args: string[]) =>
    promisify(execFile)(file, args, { env, cwd: root });

  return {
    root,
    home,
    server,
    owner,
    run,
    installs: () => installs,
    /** A bare repository of source-sized files, added as a project that merges whatever passes. */
    async addProject(name: string, files: number): Promise<string> {
      for (let index = 0; index < files; index += 1) {
        const folder = join(root, "seed", name, `part-${Math.floor(index / 25)}`);
        mkdirSync(folder, { recursive: true });
        writeFileSync(
          join(folder, `file-${index}.js`),
          `export const value${index} = ${index};\n`.repeat(60),
        );
      }
      const repo = join(root, `${name}.git`);
      const commit = "git init -qb main; git add -A; git commit -qm Begin; git repack -adq";
      await run(
        "sh",
        "-ec",
        `cd seed/${name}; ${commit}; git clone -q --bare . ${repo}; git clone -q --bare . ${twinOf(repo)}`,
      );
      await owner.call("add_project", { name, repo, check: "true", review: false, merge: "auto" });
      await until(
        async () => (await owner.call("get_project", { project: name })).project.is_verified,
      );
      return repo;
    },
    /** The time from now until an agent signals, and what `start` gives. */
    async untilAgentRuns<Result>(start: () => Promise<Result>): Promise<[number, Result]> {
      const began = performance.now();
      const signalled = once(signals, "data").then(() => performance.now() - began);
      return Promise.all([signalled, start()]);
    },
    /** Waits for the host's cleaning up, so that it does not slow what is measured next. */
    async settle(folders = ["work/tasks", "work/scratch", "host/launches"]): Promise<void> {
      await until(() => folders.every((folder) => listFolder(join(home, folder)).length === 0));
      await sleep(SETTLE_MS);
    },
  };
}
