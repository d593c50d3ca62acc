import type { WorktreePlace, WorktreeState } from "../../contract/jobs/index.ts";
import type { Checkout } from "../git/checkout.ts";
import { mergeBase, treeOf } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { findWorktree, pushCheckpoint, saveWorktree } from "../git/worktree.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "../jobs/context.ts";
import type { Entered } from "./place.ts";

/** Secures what a launch left in a task's worktree, and describes it. */
export async function leaveWorktree(
  context: JobContext,
  place: WorktreePlace,
  entered: Entered,
): Promise<WorktreeState> {
  const { task, branch } = place;
  const mirror = await openMirror(context, place.repository);
  const checkout = findWorktree(context, mirror, task);
  if (!checkout) {
    throw new HostError("Its worktree was deleted while it ran. The next launch rebuilds it.");
  }
  if (entered.restore_to) await discardChanges(checkout, branch, entered.restore_to);

  const message = place.commit_message;
  const { head, saved, uncommitted } = await saveWorktree(mirror, checkout, {
    task,
    branch,
    message,
  });
  const baseSha = entered.base_sha ?? (await mirror.requireTip(place.base));
  const [merge_base, tree, checkpointed] = await Promise.all([
    mergeBase(mirror, baseSha, head),
    treeOf(mirror, head),
    tryCheckpoint(mirror, place.checkpoint, saved),
  ]);
  const has_changes = tree !== (await treeOf(mirror, merge_base));
  const state = { head, merge_base, has_changes, uncommitted, checkpointed };
  if (!place.packet) return state;
  const { readPacketState } = await import("../packets/worktree.ts");
  return {
    ...state,
    packet: await readPacketState(mirror, checkout.folder, head, place.packet.folder),
  };
}

async function discardChanges({ git }: Checkout, branch: string, sha: string): Promise<void> {
  await git(["checkout", "--quiet", "--force", "-B", branch, sha]);
  await git(["clean", "--quiet", "--force", "-d"]);
}

/** The work is safe in the mirror either way, so a remote that is away fails no launch. */
async function tryCheckpoint(mirror: Mirror, branch: string | null, sha: string): Promise<boolean> {
  if (branch === null) return false;
  try {
    await pushCheckpoint(mirror, branch, sha);
    return true;
  } catch (error) {
    if (error instanceof HostError) return false;
    throw error;
  }
}
