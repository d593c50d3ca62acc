import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { ResultOf } from "../../contract/jobs/index.ts";
import { removeFolder } from "../files.ts";
import type { JobContext } from "../jobs/context.ts";
import type { Checkout } from "./checkout.ts";
import { isAncestor, merge, treeOf } from "./history.ts";
import { snapshot } from "./leftovers.ts";
import { takeLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { readStatus } from "./status.ts";
import { findTaskRecord, removeTaskRecord, saveTaskRecord } from "./task-record.ts";
import { findSaved, findWorktree, savedRef } from "./worktree.ts";

const SUBMODULE_IS_SAVED =
  'test -z "$(git status --porcelain)$(git stash list)$(git rev-list -1 HEAD --branches --not --remotes --tags)"';

type Retired = Omit<ResultOf<"clean">, "kind">;

/** Removes an ended task's worktree, once refs of the mirror reach all its work. */
export async function retireWorktree(
  context: JobContext,
  mirror: Mirror,
  { task, merged_head }: { task: string; merged_head: string | null },
): Promise<Retired> {
  const { paths } = context;
  const record = findTaskRecord(paths, task);
  if (record) saveTaskRecord(paths, { ...record, ended: { merged_head } });

  const checkout = findWorktree(context, mirror, task);
  const last = checkout
    ? await keepWork(mirror, checkout, task, merged_head)
    : await findSaved(mirror, task);
  const hasLanded = last === undefined || (await isWithin(mirror, last, merged_head));
  const unlanded = merged_head === null || hasLanded ? null : last;

  const kept = checkout ? await findReasonToKeep(checkout) : null;
  if (kept !== null) return { kept, unlanded };
  if (checkout) {
    // Half a worktree would look like an agent's deletions, so it leaves its place in one step.
    const doomed = join(paths.scratch, `ended-${randomUUID()}`);
    mkdirSync(paths.scratch, { recursive: true });
    renameSync(checkout.folder, doomed);
    await removeFolder(doomed);
  }
  if (hasLanded && last !== undefined) await mirror.git(["update-ref", "-d", savedRef(task)]);
  removeTaskRecord(paths, task);
  context.ports.release(task);
  return { kept: null, unlanded };
}

/** Why removing the worktree would lose something that no ref of the mirror can hold. */
export async function findReasonToKeep({ git, folder }: Checkout): Promise<string | null> {
  if (existsSync(join(folder, ".git", "logs", "refs", "stash"))) {
    const stashes = (await git(["stash", "list"])).split("\n").length;
    if (stashes > 1)
      return `${folder} holds ${stashes} stashes. Clear them, then run \`sluice gc\`.`;
  }
  if (!/^160000$/m.test(await git(["ls-files", "--format=%(objectmode)"]))) return null;
  const each = await git.attempt(["submodule", "foreach", "--recursive", SUBMODULE_IS_SAVED]);
  if (each.code === 0) return null;
  return `A submodule in ${folder} holds work that is nowhere else. Push or discard it, then run \`sluice gc\`.`;
}

/** Gives the commit that holds the worktree's last state. */
async function keepWork(mirror: Mirror, checkout: Checkout, task: string, merged: string | null) {
  const status = await readStatus(checkout);
  const refs = await checkout.git([
    "for-each-ref",
    "--format=%(objectname)",
    "refs/heads",
    "refs/stash",
  ]);
  const tips = new Set(refs.split("\n").filter((sha) => sha !== ""));
  const head = status.head ?? [...tips][0] ?? "HEAD";
  const last = status.isDirty ? await snapshot(checkout, head) : head;
  tips.delete(head);
  if (last === merged && tips.size === 0) return last;

  const others = [...tips].map((sha) => `+${sha}:refs/sluice/kept/${task}/${sha}`);
  await mirror.takeFrom(checkout.folder, [`+${last}:${savedRef(task)}`, ...others], last);
  takeLargeFiles(mirror, checkout.folder);
  return last;
}

/** The branch may have been rebased since the worktree last saw it, which is no later work. */
async function isWithin(mirror: Mirror, sha: string, merged: string | null): Promise<boolean> {
  if (merged === null) return false;
  if (sha === merged) return true;
  if (!(await mirror.git.test(["rev-parse", "--quiet", "--verify", `${merged}^{commit}`]))) {
    return false;
  }
  if (await isAncestor(mirror, sha, merged)) return true;
  const { tree, conflicts } = await merge(mirror, merged, sha);
  return conflicts.length === 0 && tree === (await treeOf(mirror, merged));
}
