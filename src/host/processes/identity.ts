import type { ChildProcess } from "node:child_process";
import { hasCode } from "../wording/host-error.ts";
import { platform } from "../platform/index.ts";

/** A pid alone may come to name another process; with its start time it cannot. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: string;
}

/** Undefined unless the process is running. */
export function identify(pid: number): ProcessIdentity | undefined {
  const found = platform.findProcess(pid);
  return found && !found.hasExited ? { pid, started: found.started } : undefined;
}

/** For a child that was just spawned. A quick one has exited already, and may have left children. */
export function identifyChild({ pid }: ChildProcess): ProcessIdentity | undefined {
  if (pid === undefined) return undefined;
  const found = platform.findProcess(pid);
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
