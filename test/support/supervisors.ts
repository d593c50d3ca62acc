import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readRecord } from "../../src/host/disk/files.ts";
import { hostPaths } from "../../src/host/home/paths.ts";
import { isAlive } from "../../src/host/processes/identity.ts";
import { type Claim, launchFiles } from "../../src/host/supervisor/order.ts";

export function supervisorPids(home: string): number[] {
  const { launches } = hostPaths(home);
  return listFolder(launches)
    .flatMap((name) => readRecord<Claim>(launchFiles(join(launches, name)).claim) ?? [])
    .filter(isAlive)
    .map(({ pid }) => pid);
}

/** The most memory that a process has held since it started. Linux only. */
export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1_024;
}
