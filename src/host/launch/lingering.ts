import { rmSync } from "node:fs";
import { join } from "node:path";
import { type AwakeTimer, afterAwake } from "../machine/awake-time.ts";
import { listRecords, writeRecord } from "../disk/files.ts";
import type { HostPaths } from "../home/paths.ts";
import { endTree, type ProcessTree } from "../processes/tree.ts";

/** Processes that a launch left, and that may live on while its session awaits a wakeup. */
export interface Lingering {
  readonly key: string;
  readonly machine: string;
  readonly session: string;
  readonly tree: ProcessTree;
  readonly until_at: number;
}

interface Limit {
  readonly timer: AwakeTimer;
  isReached: boolean;
}

/** `until_at` is for the next host. The one that runs counts only the time that it is awake. */
const limits = new Map<string, Limit>();

function limitOf({ key, until_at }: Lingering): Limit {
  const leftMs = until_at - Date.now();
  const limit: Limit = limits.get(key) ?? {
    timer: afterAwake(Math.max(0, leftMs), () => (limit.isReached = true), { ref: false }),
    isReached: leftMs <= 0,
  };
  limits.set(key, limit);
  return limit;
}

export function letLinger(paths: HostPaths, lingering: Lingering): void {
  writeRecord(join(paths.lingering, `${lingering.key}.json`), lingering);
  limitOf(lingering);
}

/** Ends what lingers for one link, but for these sessions and within their time. */
export async function endLingering(paths: HostPaths, machine: string, spared: readonly string[]) {
  for (const lingering of listRecords<Lingering>(paths.lingering)) {
    const { timer, isReached } = limitOf(lingering);
    const isSpared = spared.includes(lingering.session) && !isReached;
    if (lingering.machine !== machine || isSpared) continue;
    await endTree(lingering.tree);
    rmSync(join(paths.lingering, `${lingering.key}.json`), { force: true });
    timer.cancel();
    limits.delete(lingering.key);
  }
}
