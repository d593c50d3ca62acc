import { join } from "node:path";
import { messageOf } from "../../contract/words.ts";
import { listFolder } from "../disk/files.ts";
import { isLocked } from "../disk/lock.ts";
import { removeFolder, sizeOf } from "../disk/trees.ts";
import { openMirror } from "../git/mirror.ts";
import { findReasonToKeep, retireWorktree } from "../git/retire.ts";
import { listTaskRecords, type TaskRecord } from "../git/task-record.ts";
import { findWorktree } from "../git/worktree.ts";
import type { JobContext } from "../jobs/context.ts";
import { withJobContext } from "../jobs/standalone.ts";
import { discardFolder } from "../store/entries.ts";
import { listKept, listStaleConversations } from "../store/eviction.ts";
import { listAbandonedFolders } from "./upkeep.ts";

export interface Garbage {
  readonly removed: { path: string; bytes: number; what?: string }[];
  readonly kept: { path: string; reason: string; bytes?: number }[];
}

/** Removes what ended tasks and dead jobs left, and says what it keeps and why. */
export function collectGarbage(options: { home: string; dryRun?: boolean }): Promise<Garbage> {
  const { home, dryRun = false } = options;
  return withJobContext(home, async (context) => {
    const { paths } = context;
    const garbage: Garbage = { removed: [], kept: [] };
    // A running host swept these when it started, and what is there now is in use.
    for (const path of isLocked(paths.lock) ? [] : listAbandonedFolders(paths)) {
      garbage.removed.push({ path, bytes: await sizeOf(path) });
      if (!dryRun) await removeFolder(path);
    }

    const records = listTaskRecords(paths);
    for (const name of listFolder(paths.worktrees)) {
      const path = join(paths.worktrees, name);
      const record = records.find(({ task }) => task === name);
      if (record && !record.ended) continue;
      const bytes = await sizeOf(path);
      const reason = record
        ? await retire(context, record, dryRun).catch(messageOf)
        : "No task owns it, but it may hold someone's only copy. Look, then delete it by hand.";
      if (reason === null) garbage.removed.push({ path, bytes });
      else garbage.kept.push({ path, reason });
    }
    // After the worktrees, which may have been the last to use some of it.
    for (const stored of await listKept(paths)) {
      const { path, bytes, what } = stored;
      const user = stored.findUser();
      if (user) garbage.kept.push({ path, bytes, reason: `${what}, in use by ${user}.` });
      else garbage.removed.push({ path, bytes, what });
      if (!user && !dryRun) await discardFolder(paths, path);
    }
    for (const path of listStaleConversations(paths)) {
      garbage.removed.push({ path, bytes: await sizeOf(path), what: "An old conversation" });
      if (!dryRun) await discardFolder(paths, path);
    }
    for (const { repository, ref, reason } of context.setAside) {
      garbage.kept.push({ path: `${ref} in ${repository}`, reason });
    }
    return garbage;
  });
}

/** Gives the reason to keep the worktree, if there is one. */
async function retire(context: JobContext, record: TaskRecord, dryRun: boolean) {
  const { task, repository, ended } = record;
  const mirror = await openMirror(context, repository);
  const checkout = findWorktree(mirror, task);
  if (!checkout) return "It is no longer a repository. Look, then delete it by hand.";
  if (dryRun) return findReasonToKeep(checkout, record);
  const merged_head = ended?.merged_head ?? null;
  return (await retireWorktree(mirror, { task, merged_head })).kept;
}
