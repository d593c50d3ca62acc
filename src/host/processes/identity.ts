import { type ChildProcess, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { hasCode } from "../host-error.ts";

/** A pid alone may come to name another process; with its start time it cannot. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: string;
}

export const HAS_PROC = process.platform === "linux";

let bootId: string | undefined;

/** Undefined when the process is gone, or is another user's. */
export function readProc(pid: number, file: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

export function readStat(pid: number) {
  const stat = readProc(pid, "stat");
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

/** A process that has exited is still found until its parent has waited for it. */
function lookUp(pid: number): { started: string; hasExited: boolean } | undefined {
  if (HAS_PROC) {
    bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    const stat = readStat(pid);
    return stat && { started: `${bootId} ${stat.startTicks}`, hasExited: stat.hasExited };
  }
  const { stdout } = spawnSync("/bin/ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  const [, state, started] = /^\s*(\S)\S*\s+(.+)/.exec(stdout) ?? [];
  return started === undefined ? undefined : { started, hasExited: state === "Z" };
}

/** Undefined unless the process is running. */
export function identify(pid: number): ProcessIdentity | undefined {
  const found = lookUp(pid);
  return found && !found.hasExited ? { pid, started: found.started } : undefined;
}

/** For a child that was just spawned. A quick one has exited already, and may have left children. */
export function identifyChild({ pid }: ChildProcess): ProcessIdentity | undefined {
  if (pid === undefined) return undefined;
  const found = lookUp(pid);
  return found && { pid, started: found.started };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return identify(pid)?.started === started;
}

/** A negative pid names a process group. A process that is already gone is no error. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}
