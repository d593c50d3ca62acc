import { rmSync } from "node:fs";
import { join } from "node:path";
import { listRecords, writeRecord } from "../files.ts";
import type { HostPaths } from "../paths.ts";
import { endTree, type ProcessTree } from "../processes/tree.ts";

/** Processes that a launch left, and that may live on while its conversation awaits a wakeup. */
export interface Lingering {
  readonly key: string;
  readonly machine: string;
  readonly session: string;
  readonly tree: ProcessTree;
  readonly until_at: number;
}

export function letLinger(paths: HostPaths, lingering: Lingering): void {
  writeRecord(join(paths.lingering, `${lingering.key}.json`), lingering);
}

/** Ends what lingers for one link, but for these conversations and within their time. */
export async function endLingering(paths: HostPaths, machine: string, spared: readonly string[]) {
  for (const lingering of listRecords<Lingering>(paths.lingering)) {
    const isSpared = spared.includes(lingering.session) && Date.now() < lingering.until_at;
    if (lingering.machine !== machine || isSpared) continue;
    await endTree(lingering.tree);
    rmSync(join(paths.lingering, `${lingering.key}.json`), { force: true });
  }
}
