import { join } from "node:path";
import { MINUTE_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { listFolder, removeFolder } from "../disk/files.ts";
import { openMirror } from "../git/mirror.ts";
import { findReasonToKeep, retireWorktree } from "../git/retire.ts";
import { listTaskRecords, type TaskRecord } from "../git/task-record.ts";
import { findWorktree } from "../git/worktree.ts";
import { listAbandonedFolders } from "./upkeep.ts";
import type { JobContext } from "../jobs/context.ts";
import { isLocked } from "../disk/lock.ts";
import { run } from "../processes/run.ts";
import { withJobContext } from "../jobs/standalone.ts";

export interface Garbage {
  readonly removed: { path: string; bytes: number }[];
  readonly kept: { path: string; reason: string }[];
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

async function sizeOf(path: string): Promise<number> {
  const { stdout } = await run(["du", "-sk", path], { env: process.env, timeoutMs: MINUTE_MS });
  return (Number.parseInt(stdout, 10) || 0) * 1_024;
}
