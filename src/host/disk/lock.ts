import { rmSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive, type ProcessIdentity } from "../processes/identity.ts";
import { listRecords, writeRecord } from "./files.ts";

export type Lock = { readonly release: () => void } | { readonly holder: number };

/**
 * Each contender announces itself and then looks for others, so two can both lose but never both
 * win. A dead holder's entry counts for nothing, so a crash needs no cleaning up.
 */
export function acquireLock(folder: string): Lock {
  const entryOf = (pid: number) => join(folder, `${pid}.json`);
  const release = () => rmSync(entryOf(process.pid), { force: true });
  writeRecord(entryOf(process.pid), identify(process.pid));

  for (const other of listRecords<ProcessIdentity>(folder)) {
    if (other.pid === process.pid) continue;
    if (isAlive(other)) {
      release();
      return { holder: other.pid };
    }
    rmSync(entryOf(other.pid), { force: true });
  }
  return { release };
}

export function findHolder(folder: string): number | undefined {
  return listRecords<ProcessIdentity>(folder).find(isAlive)?.pid;
}

export function isLocked(folder: string): boolean {
  return findHolder(folder) !== undefined;
}
