import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";
import { removeFolder } from "../../src/host/disk/trees.ts";
import { hostPaths } from "../../src/host/home/paths.ts";
import { homeMark } from "../../src/host/jobs/context.ts";
import { endTree, findTree } from "../../src/host/processes/tree.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
export const SLUICE = join(ROOT, "dist/sluice.js");
export const NODE = process.env.SLUICE_TEST_NODE ?? process.execPath;

/** A developer's own copies of these are logged in, so no test may reach them. */
const PERSONAL_PROGRAMS = ["claude", "codex", "gh", "sluice"];

const LONGEST_PAUSE_MS = 200;

export type Sandbox = ReturnType<typeof createSandbox>;

/** A temporary folder with an empty home. It and its processes go when the test ends. */
export function createSandbox() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sluice-test-")));
  const folder = (...parts: string[]) => {
    mkdirSync(join(root, ...parts), { recursive: true });
    return join(root, ...parts);
  };
  symlinkSync(NODE, join(folder("bin"), "node"));
  for (const name of ["caffeinate", "systemd-inhibit"])
    writeFileSync(join(root, "bin", name), keepAwakeStandIn(root), { mode: 0o755 });
  const env: Record<string, string> = {
    HOME: folder("user"),
    PATH: [folder("bin"), ...impersonalPath(folder)].join(delimiter),
    // Codex will not set up its sandbox for a home that lies inside the temporary folder.
    TMPDIR: folder("tmp"),
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
  };
  const children: ChildProcess[] = [];
  const marks: string[] = [];

  onTestFinished(async () => {
    const running = children.filter((child) => child.exitCode === null && !child.signalCode);
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(running.map((child) => once(child, "exit")));
    await endTree({ marks, leaders: [] });
    // A supervisor or a workerd may write its last file a moment after the rest have ended.
    if (!process.env.SLUICE_TEST_KEEP) await until(() => removeFolder(root).then(() => true));
  });

  return {
    root,
    env,
    folder,
    /** A `SLUICE_HOME`, whose agents and jobs are ended with the test. */
    home(name = "sluice") {
      const home = folder(name);
      marks.push(homeMark(hostPaths(home)));
      return home;
    },
    /** The pids of every agent, check and git command that its hosts have running. */
    processes: () => findTree({ marks, leaders: [] }),
    /** Only agents and what they started, without the git commands that come and go. */
    agents: () => findTree({ marks: marks.map((mark) => `${mark}/agent/`), leaders: [] }),
    write(path: string, content: string | Buffer, mode = 0o644) {
      const file = resolve(root, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, { mode });
      return file;
    },
    spawn(argv: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
      const child = spawn(argv[0], argv.slice(1), {
        cwd: options.cwd ?? root,
        env: { ...env, ...options.env },
      });
      children.push(child);
      return child;
    },
    /** Runs a shell script as a person with a git identity would, and gives its output. */
    sh(script: string, cwd = root) {
      const person = {
        GIT_AUTHOR_NAME: "Tester",
        GIT_AUTHOR_EMAIL: "tester@example.com",
        GIT_COMMITTER_NAME: "Tester",
        GIT_COMMITTER_EMAIL: "tester@example.com",
      };
      const options = { cwd, env: { ...env, ...person }, encoding: "utf8", stdio: "pipe" } as const;
      return execFileSync("sh", ["-ec", script], options).trimEnd();
    },
  };
}

/**
 * Waits until `look` gives something truthy without throwing, and gives that. Each look takes CPU
 * from what is awaited, so without an `interval` they thin out as the wait goes on.
 */
export function until<Value>(
  look: () => Value | Promise<Value>,
  timeout = 60_000,
  interval?: number,
) {
  const began = performance.now();
  const never = new Error(`This never came true: ${String(look)}`);
  let problem: unknown = never;
  let due = began;
  return vi.waitFor(
    async () => {
      const now = performance.now();
      if (now < due) throw problem;
      if (!interval) due = now + Math.min((now - began) / 4, LONGEST_PAUSE_MS);
      try {
        const value = await look();
        if (!value) throw never;
        return value;
      } catch (error) {
        throw (problem = error);
      }
    },
    { timeout, interval: interval ?? 40 },
  );
}

/** Waits in a session of its own. macOS has no `setsid`, and would hide the variables of `sleep`. */
export const WAIT_IN_NEW_SESSION =
  "perl -MPOSIX -e 'setsid; exec @ARGV' node -e 'setTimeout(Date, 600000)'";

/** A shell fragment that holds an agent or a check until the test creates the file. */
export function waitForFile(path: string): string {
  return `until [ -e '${path}' ]; do sleep 0.1; done`;
}

/** No test touches the real machine's sleep. The file `awake` is there while the command runs. */
function keepAwakeStandIn(root: string): string {
  return `#!/bin/sh
while [ "\${1#-}" != "$1" ]; do shift; done
: > '${root}/awake'; "$@"; rm -f '${root}/awake'
`;
}

function impersonalPath(folder: (...parts: string[]) => string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((path) => existsSync(path));
  return folders.map((path, index) => {
    if (!PERSONAL_PROGRAMS.some((name) => existsSync(join(path, name)))) return path;
    const copy = folder("path", String(index));
    for (const name of readdirSync(path)) {
      if (!PERSONAL_PROGRAMS.includes(name)) symlinkSync(join(path, name), join(copy, name));
    }
    return copy;
  });
}
