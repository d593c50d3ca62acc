import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../contract/backoff.ts";
import { withDescendants } from "../platform/descendants.ts";
import { type ListedProcess, type Platform, platform } from "../platform/index.ts";
import { identify, type ProcessIdentity, signalProcess } from "./identity.ts";

/** Children inherit this variable, so it finds even those that left their process group. */
export const TREE_VARIABLE = "SLUICE_PROCESS_TREE";

const GRACE_MS = 2_000;
const GIVE_UP_MS = 10_000;

export interface ProcessTree {
  /** A process belongs if its `TREE_VARIABLE` starts with one of these. */
  readonly marks: readonly string[];
  /** Leaders of sessions, which find the children that cleared their environment. */
  readonly leaders: readonly ProcessIdentity[];
  /** Folders of Sluice's own, in which an orphan may be known by the programs that it runs. */
  readonly folders?: readonly string[];
}

export function findTree(tree: ProcessTree, system: Platform = platform): number[] {
  const { marks, leaders, folders = [] } = tree;
  const all = system.listProcesses().filter(({ pid }) => pid !== process.pid);
  const sessions = leaders.filter((one) => stillNamesItsSession(system, one)).map(({ pid }) => pid);
  const isMarked = ({ environment }: ListedProcess) =>
    marks.some((mark) => environment.includes(`${TREE_VARIABLE}=${mark}`));
  const members = all.filter((one) => sessions.includes(one.session) || isMarked(one));
  const orphans =
    folders.length > 0 ? system.findHiddenOrphans(folders, isMarked, leaders[0]?.started) : [];
  return withDescendants(all, [...members.map(({ pid }) => pid), ...orphans]);
}

/** Asks every process to end, and then makes it. */
export async function endTree(tree: ProcessTree): Promise<void> {
  // Only the pauses count, so a sleep cannot use up the time before anything was killed.
  let waitedMs = 0;
  const seen = new Map<number, ProcessIdentity | undefined>();
  for (let tries = 1; ; tries++) {
    // A child known only through its parent must stay known once that parent has ended.
    const known = [...seen].filter(([pid, was]) => was && identify(pid)?.started === was.started);
    const pids = new Set([...findTree(tree), ...known.map(([pid]) => pid)]);
    if (pids.size === 0 || waitedMs > GIVE_UP_MS) return;

    const fresh = [...pids].filter((pid) => !seen.has(pid));
    for (const pid of fresh) seen.set(pid, identify(pid));
    if (waitedMs > GRACE_MS) for (const pid of pids) signalProcess(pid, "SIGKILL");
    else for (const pid of fresh) signalProcess(pid, "SIGTERM");
    const pauseMs = backoffMs(tries, { firstMs: 5, longestMs: 200 });
    await sleep(pauseMs);
    waitedMs += pauseMs;
  }
}

/** The system never reuses a pid while its session has members, but a reboot starts afresh. */
function stillNamesItsSession(system: Platform, leader: ProcessIdentity): boolean {
  const now = system.findProcess(leader.pid);
  if (now) return now.started === leader.started;
  const bootOf = (started?: string) => started?.split(" ")[0];
  return bootOf(system.findProcess(process.pid)?.started) === bootOf(leader.started);
}
