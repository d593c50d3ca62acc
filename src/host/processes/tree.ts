import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  HAS_PROC,
  identify,
  type ProcessIdentity,
  readProc,
  readStat,
  signalProcess,
} from "./identity.ts";

/** Children inherit this variable, so it finds even those that left their process group. */
export const TREE_VARIABLE = "SLUICE_PROCESS_TREE";

const GRACE_MS = 2_000;
const GIVE_UP_MS = 10_000;
const PASSES = 5;

export interface ProcessTree {
  /** A process belongs if its `TREE_VARIABLE` starts with one of these. */
  readonly marks: readonly string[];
  /** Leaders of sessions, which find the children that cleared their environment. */
  readonly leaders: readonly ProcessIdentity[];
}

interface Listed {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly environment: string;
}

export function findTree(tree: ProcessTree): number[] {
  const all = listProcesses().filter(({ pid }) => pid !== process.pid);
  const sessions = tree.leaders.filter(stillNamesItsSession).map(({ pid }) => pid);
  const belongs = ({ session, environment }: Listed) =>
    sessions.includes(session) ||
    tree.marks.some((mark) => environment.includes(`${TREE_VARIABLE}=${mark}`));

  const members = new Set(all.filter(belongs).map(({ pid }) => pid));
  // A set's iterator visits what is added meanwhile, so this reaches every descendant.
  for (const member of members) {
    for (const { pid, parent } of all) if (parent === member) members.add(pid);
  }
  return [...members];
}

/** Asks every process to end, and then makes it. */
export async function endTree(tree: ProcessTree): Promise<void> {
  // Only the pauses count, so a sleep cannot use up the time before anything was killed.
  let waitedMs = 0;
  const seen = new Map<number, ProcessIdentity | undefined>();
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 2, 200)) {
    // A child known only through its parent must stay known once that parent has ended.
    const known = [...seen].filter(([pid, was]) => was && identify(pid)?.started === was.started);
    const pids = new Set([...findTree(tree), ...known.map(([pid]) => pid)]);
    if (pids.size === 0 || waitedMs > GIVE_UP_MS) return;

    const fresh = [...pids].filter((pid) => !seen.has(pid));
    for (const pid of fresh) seen.set(pid, identify(pid));
    if (waitedMs > GRACE_MS) for (const pid of pids) signalProcess(pid, "SIGKILL");
    else for (const pid of fresh) signalProcess(pid, "SIGTERM");
    await sleep(pauseMs);
    waitedMs += pauseMs;
  }
}

/** The system never reuses a pid while its session has members, but a reboot starts afresh. */
function stillNamesItsSession(leader: ProcessIdentity): boolean {
  const now = identify(leader.pid);
  if (now) return now.started === leader.started;
  const bootOf = (identity?: ProcessIdentity) => identity?.started.split(" ")[0];
  return HAS_PROC && bootOf(identify(process.pid)) === bootOf(leader);
}

/**
 * Reading /proc takes time, in which a process may fork and exit, or be between two programs and
 * show no environment. So this looks again at whatever is new or was unclear.
 */
function listProcesses(): Listed[] {
  if (!HAS_PROC) return listWithPs();
  const listed = new Map<number, Listed>();
  const settled = new Set<number>();
  for (let pass = 0; pass < PASSES; pass += 1) {
    const pids = readdirSync("/proc").map(Number);
    const unread = pids.filter((pid) => Number.isInteger(pid) && !settled.has(pid));
    if (unread.length === 0) break;

    for (const pid of unread) {
      const stat = readStat(pid);
      // Session 0 holds the kernel's threads and what came from outside this pid namespace.
      if (!stat || stat.hasExited || stat.session === 0) {
        listed.delete(pid);
        settled.add(pid);
        continue;
      }
      const environment = readProc(pid, "environ");
      listed.set(pid, { pid, ...stat, environment: environment ?? "" });
      if (environment !== "") settled.add(pid);
    }
  }
  return [...listed.values()];
}

function listWithPs(): Listed[] {
  const { stdout } = spawnSync("/bin/ps", ["-xEww", "-o", "pid=,ppid=,pgid=,command="], {
    encoding: "utf8",
    maxBuffer: 256_000_000,
  });
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+) (.*)$/gm)].map((match) => ({
    pid: Number(match[1]),
    parent: Number(match[2]),
    session: Number(match[3]),
    environment: match[4] ?? "",
  }));
}
