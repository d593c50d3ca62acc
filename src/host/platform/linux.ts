import { readdirSync, readFileSync } from "node:fs";
import { hasCode } from "../wording/host-error.ts";
import type { ListedProcess, Platform } from "./platform.ts";

const PASSES = 5;

export function createLinux(proc: string = "/proc"): Platform {
  let bootId: string | undefined;
  return {
    findProcess(pid) {
      bootId ??= readFileSync(`${proc}/sys/kernel/random/boot_id`, "utf8").trim();
      const stat = readStat(`${proc}/${pid}`);
      return stat && { started: `${bootId} ${stat.startTicks}`, hasExited: stat.hasExited };
    },
    listProcesses: () => listProcesses(proc),
    findHiddenOrphans: () => [],
    // Desktops keep their own idle timer, and heed only a lock on sleep.
    keepAwake: ["systemd-inhibit", "--what=idle:sleep", "--who=Sluice", "--why=Agents are at work"],
    knowsFreeMemory: true,
    copyFlags: ["-RP", "--preserve=mode,timestamps,links", "--reflink=auto"],
    hasLibraryFolder: false,
  };
}

/** Undefined when the process is gone, or is another user's. */
function readProcessFile(path: string): string | undefined {
  try {
    return readFileSync(path, "latin1");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

function readStat(folder: string) {
  const stat = readProcessFile(`${folder}/stat`);
  // The program's name comes first and may hold spaces and brackets.
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!fields) return undefined;
  return {
    hasExited: fields[0] === "Z" || fields[0] === "X",
    parent: Number(fields[1]),
    session: Number(fields[3]),
    startTicks: fields[19],
  };
}

/**
 * Reading /proc takes time, in which a process may fork and exit, or be between two programs and
 * show no environment. So this looks again at whatever is new or was unclear.
 */
function listProcesses(proc: string): ListedProcess[] {
  const listed = new Map<number, ListedProcess>();
  const settled = new Set<number>();
  for (let pass = 0; pass < PASSES; pass += 1) {
    const pids = readdirSync(proc).map(Number);
    const unread = pids.filter((pid) => Number.isInteger(pid) && !settled.has(pid));
    if (unread.length === 0) break;

    for (const pid of unread) {
      const stat = readStat(`${proc}/${pid}`);
      // Session 0 holds the kernel's threads and what came from outside this pid namespace.
      if (!stat || stat.hasExited || stat.session === 0) {
        listed.delete(pid);
        settled.add(pid);
        continue;
      }
      const environment = readProcessFile(`${proc}/${pid}/environ`);
      listed.set(pid, { pid, ...stat, environment: environment ?? "" });
      if (environment !== "") settled.add(pid);
    }
  }
  return [...listed.values()];
}
