import type { Checkout } from "./checkout.ts";
import type { Mirror } from "./mirror.ts";

/** Copies a worktree's commit into the mirror, which never prunes it. */
export async function takeCommit(mirror: Mirror, checkout: Checkout, sha: string): Promise<string> {
  if (mirror.recall(`has ${sha}`) === undefined) await mirror.takeFrom(checkout, [sha], sha);
  return sha;
}

/** A worktree that has its own copy of the mirror's commits outlives the loss of the mirror. */
export async function keepOwnCopy({ git }: Checkout, sha: string, foreign: string): Promise<void> {
  await git(["pack-objects", "--quiet", "--revs", ".git/objects/pack/pack"], {
    input: `${sha}\n^${foreign}\n`,
  });
}
