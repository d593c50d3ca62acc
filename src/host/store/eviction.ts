import { join } from "node:path";
import { repositoryOf } from "../../contract/jobs/index.ts";
import { DAY_MS } from "../../contract/limits.ts";
import { plural } from "../../contract/words.ts";
import { listFolder } from "../disk/files.ts";
import { lookAt } from "../disk/inside.ts";
import { sizeOf } from "../disk/trees.ts";
import { listUses } from "../environment/provisions.ts";
import type { HostPaths } from "../home/paths.ts";
import type { JobContext } from "../jobs/context.ts";
import { readJournal } from "../sync/journal.ts";
import { discardFolder, isEmptyCache, readStored } from "./entries.ts";

const UNUSED_FOR_MS = 14 * DAY_MS;
/** As long as Claude Code keeps its own. */
const CONVERSATION_KEPT_MS = 30 * DAY_MS;

/** Something that only saves time, and can be made again. */
export interface Kept {
  readonly path: string;
  readonly what: string;
  readonly bytes: number;
  readonly used_at: number;
  /** Who needs it now, if anyone. */
  readonly findUser: () => string | undefined;
}

function listLaunches(paths: HostPaths) {
  return readJournal(paths).flatMap(({ spec, outcome }) =>
    spec.kind === "launch" && !outcome ? spec : [],
  );
}

/** Installed packages and package caches, the longest unused first. */
export async function listKept(paths: HostPaths): Promise<Kept[]> {
  const usedAt = (path: string) => lookAt(path)?.mtimeMs ?? 0;
  const kept: Kept[] = [];
  for (const name of listFolder(paths.store)) {
    const path = join(paths.store, name);
    const { what, bytes } = readStored(paths, name) ?? {
      what: "Unfinished",
      bytes: await sizeOf(path),
    };
    const findUser = () => {
      const count = listUses(paths).filter((each) => each === name).length;
      return count > 0 ? plural(count, "checkout") : undefined;
    };
    kept.push({ path, what, bytes, used_at: usedAt(path), findUser });
  }
  for (const id of listFolder(paths.caches)) {
    const path = join(paths.caches, id);
    if (isEmptyCache(path)) continue;
    const findUser = () =>
      listLaunches(paths).some(({ place }) => repositoryOf(place)?.id === id)
        ? "a running agent"
        : undefined;
    const what = "The package cache of a project's agents";
    kept.push({ path, what, bytes: await sizeOf(path), used_at: usedAt(path), findUser });
  }
  return kept.toSorted((a, b) => a.used_at - b.used_at);
}

/** Engines' own records of conversations that nobody is likely to resume. */
export function listStaleConversations(paths: HostPaths): string[] {
  const running = listLaunches(paths).map(({ session }) => session);
  return listFolder(paths.conversations)
    .filter((session) => !running.includes(session))
    .map((session) => join(paths.conversations, session))
    .filter((path) => (lookAt(path)?.mtimeMs ?? 0) < Date.now() - CONVERSATION_KEPT_MS);
}

/** Removes what is old, and then more until the rest fits `max_cache_mb`. What is in use stays. */
export async function trimStore({
  paths,
  config,
}: Pick<JobContext, "paths" | "config">): Promise<void> {
  const kept = await listKept(paths);
  let excess = kept.reduce((sum, { bytes }) => sum + bytes, 0) - config.max_cache_mb * 1e6;
  for (const { path, bytes, used_at, findUser } of kept) {
    const isDue = excess > 0 || used_at < Date.now() - UNUSED_FOR_MS;
    if (!isDue || findUser() !== undefined) continue;
    excess -= bytes;
    await discardFolder(paths, path);
  }
  for (const path of listStaleConversations(paths)) await discardFolder(paths, path);
}
