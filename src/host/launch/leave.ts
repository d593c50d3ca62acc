import { setTimeout as sleep } from "node:timers/promises";
import { WorktreePlace, WorktreeState } from "../../contract/jobs/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import type { Checkout } from "../git/checkout.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { saveWorktree } from "../git/save.ts";
import { setAside } from "../git/set-aside.ts";
import { findEdits, findWorktree } from "../git/worktree.ts";
import { linkForEditors } from "../install/editor-links.ts";
import type { JobContext } from "../jobs/context.ts";
import { SetupError } from "../wording/host-error.ts";
import type { Entered } from "./place.ts";

/** The first copy for editors may take long, and the gates need not wait for it. */
const LINKS_AWAITED_MS = 5 * SECOND_MS;

/** Secures what a launch left in a task's worktree, and describes it. */
export async function leaveWorktree(
  context: JobContext,
  place: WorktreePlace,
  entered: Entered,
): Promise<WorktreeState> {
  const mirror = await openMirror(context, place.repository);
  const checkout = findWorktree(mirror, place.task);
  if (!checkout) {
    throw new SetupError("Its worktree was deleted while it ran. The next launch rebuilds it.");
  }
  if (entered.restore_to) await undoChanges(mirror, checkout, place, entered.restore_to);

  const base_sha = entered.base_sha ?? (await mirror.requireTip(place.base));
  const arrival = { base_sha, synced: entered.synced ?? place.synced, edits: entered.edits };
  const { state } = await saveWorktree(mirror, checkout, place, arrival);
  // The work is saved, so links that cannot be made are only logged.
  const linked = linkForEditors(context.paths, checkout.environment);
  context.afterwards(linked);
  await Promise.race([
    Promise.allSettled([linked]),
    sleep(LINKS_AWAITED_MS, undefined, { ref: false }),
  ]);
  return state;
}

async function undoChanges(
  mirror: Mirror,
  checkout: Checkout,
  { task, branch }: WorktreePlace,
  sha: string,
): Promise<void> {
  const edits = await findEdits(mirror, checkout, task, sha);
  if (edits)
    await setAside(
      mirror,
      task,
      edits,
      "Changes that were made in its worktree during a read-only turn.",
    );
  await checkout.git(["checkout", "--quiet", "--force", "-B", branch, sha]);
  await checkout.git(["clean", "--quiet", "--force", "-d"]);
}
