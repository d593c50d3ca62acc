import { join } from "node:path";
import { listFolder, readRecord, writeRecord } from "../disk/files.ts";
import type { HostPaths } from "../home/paths.ts";

/** What an environment has been given from the store. It is kept where no command can reach it. */
export interface Provisions {
  /** The folders of the store that must stay as long as the environment does. */
  readonly uses: readonly string[];
  /** Folders of installed packages, each seen at a path in the checkout, below the checkout's own changes. */
  readonly packages?: readonly { path: string; lower: string; upper: string }[];
  /** What lies below its own cache, the first at the bottom. With a list, it shares no cache. */
  readonly caches?: readonly string[];
  /** Where the packages were installed, which a compiled program may remember. */
  readonly installed_in?: string;
}

/** The parts of an environment that lie outside its checkout. */
export function privateFiles(paths: HostPaths, name: string) {
  const root = join(paths.private, name);
  return {
    root,
    provisions: join(root, "provisions.json"),
    cache: join(root, "cache"),
    /** What commands changed in the installed packages. */
    packages: join(root, "packages"),
    /** Overlays need an empty folder each. */
    work: join(root, "overlay-work"),
    /** A read-only launch has these, so that it meets nothing that the worker left. */
    reader: join(root, "reader"),
  };
}

export function readProvisions(paths: HostPaths, name: string): Provisions {
  return readRecord(privateFiles(paths, name).provisions) ?? { uses: [] };
}

export function saveProvisions(paths: HostPaths, name: string, provisions: Provisions): void {
  writeRecord(privateFiles(paths, name).provisions, provisions);
}

/** The folders of the store that some environment uses, once for each. */
export function listUses(paths: HostPaths): string[] {
  return listFolder(paths.private).flatMap((name) => readProvisions(paths, name).uses);
}
