import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readRecord, writeRecord } from "../disk/files.ts";
import { isPlainFolder } from "../disk/inside.ts";
import { removeFolder, sizeOf } from "../disk/trees.ts";
import { listUses } from "../environment/provisions.ts";
import type { HostPaths } from "../home/paths.ts";
import { hasCode } from "../wording/host-error.ts";

/** Each folder of the store has this record. Its content never changes once it is there. */
export interface Stored {
  /** For a person. */
  readonly what: string;
  readonly bytes: number;
}

const RECORD = "stored.json";

export function readStored<Kind extends Stored>(paths: HostPaths, name: string): Kind | undefined {
  return readRecord(join(paths.store, name, RECORD));
}

/** A folder in which to put an entry together. A host that restarts sweeps it away. */
export function draftEntry(paths: HostPaths): string {
  const draft = join(paths.scratch, `entry-${randomUUID()}`);
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  return draft;
}

/** The entry appears whole or not at all. If another process was quicker, its entry stays. */
export async function publishEntry<Kind extends Stored>(
  paths: HostPaths,
  draft: string,
  name: string,
  record: Omit<Kind, "bytes">,
): Promise<void> {
  writeRecord(join(draft, RECORD), { ...record, bytes: await sizeOf(draft) });
  const folder = join(paths.store, name);
  mkdirSync(paths.store, { recursive: true, mode: 0o700 });
  // A power cut can leave an entry without its record.
  if (existsSync(folder) && !readStored(paths, name)) await removeFolder(folder);
  try {
    renameSync(draft, folder);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    await removeFolder(draft);
  }
}

/** Those that were used longest ago go first. */
export function noteUse(paths: HostPaths, name: string): void {
  const folder = join(paths.store, name);
  if (existsSync(folder)) utimesSync(folder, new Date(), new Date());
}

/** Half a folder must never be taken for a whole one, so it leaves its place in one step. */
export async function discardFolder(paths: HostPaths, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const doomed = join(paths.scratch, `ended-${randomUUID()}`);
  mkdirSync(paths.scratch, { recursive: true });
  renameSync(folder, doomed);
  await removeFolder(doomed);
}

export async function evictUnlessUsed(paths: HostPaths, name: string): Promise<void> {
  if (!listUses(paths).includes(name)) await discardFolder(paths, join(paths.store, name));
}

export async function recountEntry(paths: HostPaths, name: string): Promise<void> {
  const folder = join(paths.store, name);
  const bytes = await sizeOf(folder);
  const record = readStored(paths, name);
  if (record) writeRecord(join(folder, RECORD), { ...record, bytes });
}

/** It holds only the folders that it was made with. */
export function isEmptyCache(cache: string): boolean {
  try {
    return listFolder(cache).every(
      (name) => isPlainFolder(cache, name) && listFolder(join(cache, name)).length === 0,
    );
  } catch (error) {
    if (hasCode(error, "EACCES")) return false;
    throw error;
  }
}
