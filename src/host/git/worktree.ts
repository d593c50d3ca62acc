import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { WorktreePlace } from "../../contract/jobs/index.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "../jobs/context.ts";
import {
  type Checkout,
  createCheckout,
  openCheckout,
  refreshContent,
  showBase,
} from "./checkout.ts";
import { findCommitter } from "./history.ts";
import { commitLeftovers, removeStaleLocks, snapshot } from "./leftovers.ts";
import { pushLargeFiles, takeLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { complaintOf } from "./run.ts";
import { readStatus } from "./status.ts";
import { findTaskRecord, saveTaskRecord, type TaskRecord } from "./task-record.ts";

const QUIETLY = ["-c", "core.hooksPath=/dev/null", "-c", "commit.gpgSign=false"];

/** The ref of the mirror that reaches all of a task's work, committed or not. */
export function savedRef(task: string): string {
  return `refs/sluice/tasks/${task}`;
}

export async function findSaved(mirror: Mirror, task: string): Promise<string | undefined> {
  const ran = await mirror.git.attempt(["rev-parse", "--quiet", "--verify", savedRef(task)]);
  return ran.code === 0 ? ran.stdout.trim() : undefined;
}

export function findWorktree(context: JobContext, mirror: Mirror, task: string) {
  const folder = join(context.paths.worktrees, task);
  return existsSync(join(folder, ".git")) ? openCheckout(context, mirror, folder) : undefined;
}

/** Gives a task its worktree, rebuilt if it is gone, at the head that the workspace knows. */
export async function enterWorktree(context: JobContext, mirror: Mirror, place: WorktreePlace) {
  const existing = findWorktree(context, mirror, place.task);
  const known = findTaskRecord(context.paths, place.task);
  const record: TaskRecord = {
    task: place.task,
    repository: place.repository,
    branch: place.branch,
    port: context.ports.reserve(place.task),
    is_prepared: existing !== undefined && known?.is_prepared === true,
  };
  saveTaskRecord(context.paths, record);

  const hasHistory = known !== undefined || place.head !== null;
  const [baseSha, saved, committer, head] = await Promise.all([
    mirror.requireTip(place.base),
    !existing && hasHistory ? findSaved(mirror, place.task) : undefined,
    existing ? undefined : findCommitter(mirror, place.preparation.checkout),
    findHead(mirror, place),
  ]);

  let checkout = existing;
  if (!checkout) {
    const folder = join(context.paths.worktrees, place.task);
    // Files without their repository may still be someone's only copy.
    if (existsSync(folder)) renameSync(folder, `${folder}.broken-${Date.now()}`);
    const sha = saved ?? head ?? baseSha;
    checkout = await createCheckout(context, mirror, {
      folder,
      sha,
      branch: place.branch,
      committer,
      base: { branch: place.base, sha: baseSha },
    });
  }
  if (existing) {
    removeStaleLocks(checkout, place.branch);
    await showBase(checkout, place.base, baseSha);
  }
  if (head && (existing || saved)) await followHead(mirror, checkout, place, head);
  if (place.receive_base) await mergeIn(mirror, checkout, baseSha, `Merge ${place.base}`);
  const isHeadLost = place.head !== null && head !== place.head.sha;
  return { checkout, record, baseSha, isHeadLost };
}

/** Commits what can be committed, and copies all the work into the mirror. */
export async function saveWorktree(
  mirror: Mirror,
  checkout: Checkout,
  { task, branch, message }: { task: string; branch: string; message: string },
) {
  removeStaleLocks(checkout, branch);
  const { head, uncommitted } = await commitLeftovers(checkout, branch, message);
  const saved = uncommitted ? await snapshot(checkout, head) : head;
  await mirror.takeFrom(checkout.folder, [`+${saved}:${savedRef(task)}`], head);
  takeLargeFiles(mirror, checkout.folder);
  return { head, saved, uncommitted };
}

export async function pushCheckpoint(mirror: Mirror, branch: string, sha: string): Promise<void> {
  await pushLargeFiles(mirror, sha);
  const outcome = await mirror.push([{ branch, from: undefined, to: sha }]);
  if (outcome.state === "pushed") return;
  throw new HostError(`The checkpoint ${branch} could not be pushed: ${outcome.reason}`);
}

/** After a lost disk or a restored backup the head may be nowhere. Its branch is the next best. */
async function findHead(mirror: Mirror, { head, branch }: WorktreePlace) {
  if (head === null) return undefined;
  if (await mirror.obtain(head)) return head.sha;
  const sha = (await mirror.tips([branch])).get(branch);
  if (sha !== undefined) await mirror.require({ sha, branch });
  return sha;
}

async function followHead(mirror: Mirror, checkout: Checkout, place: WorktreePlace, sha: string) {
  const status = await readStatus(checkout);
  if (status.head === sha || status.isRebasing) return;
  if (await checkout.git.test(["merge-base", "--is-ancestor", sha, "HEAD"])) return;

  if (status.head !== place.left_at || status.isDirty) {
    await mergeIn(mirror, checkout, sha, `Merge the new head of ${place.branch}`);
    return;
  }
  await checkout.git([...QUIETLY, "reset", "--quiet", "--keep", sha]);
  await refreshContent(mirror, checkout, sha);
}

/** A conflict is left in the files for the agent. One that it has not finished yet comes first. */
async function mergeIn(mirror: Mirror, checkout: Checkout, sha: string, message: string) {
  const { git } = checkout;
  const before = await readStatus(checkout);
  if (before.unmerged.length > 0 || before.isRebasing) return;
  if (before.isDirty) {
    await git(["add", "--all"]);
    await git([...QUIETLY, "commit", "--quiet", "--allow-empty", "-m", "Keep unfinished work"]);
  }
  const ran = await git.attempt([...QUIETLY, "merge", "--quiet", "--ff", "-m", message, sha]);
  if (ran.code !== 0 && (await readStatus(checkout)).unmerged.length === 0) {
    throw new HostError(`${message} failed in ${checkout.folder}: ${complaintOf(ran)}`);
  }
  await refreshContent(mirror, checkout, sha);
}
