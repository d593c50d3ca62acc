import { withTrailers } from "../../contract/message.ts";
import { type Fork, ownRange } from "./fork.ts";
import { commit, listCommits, treeOf } from "./history.ts";
import { applyChange } from "./merge.ts";
import { describeCommits } from "./messages.ts";
import type { Mirror } from "./mirror.ts";

/** Applies the head's own commits to the tip, one by one. Undefined if that cannot be done. */
export async function replay(
  mirror: Mirror,
  fork: Fork,
  trailers: readonly string[] = [],
): Promise<string | undefined> {
  let sha = fork.tip;
  for (const own of await listCommits(mirror, ownRange(fork))) {
    const [from, ...merged] = own.parents;
    if (from === undefined) return undefined;
    if (merged.length > 0) continue;
    const { tree, conflicts } = await applyChange(mirror, { onto: sha, from, to: own.sha });
    if (conflicts.length > 0) return undefined;
    if (tree === (await treeOf(mirror, sha))) continue;
    sha = await commit(mirror, {
      ...own,
      tree,
      parents: [sha],
      message: withTrailers(own.message, trailers),
    });
  }
  return sha;
}

/**
 * Puts the head's own commits on the tip, to give `tree`. Replaying them can conflict, or lose what
 * was done in a merge commit. Then they become one commit, with `message`.
 */
export async function rebase(
  mirror: Mirror,
  fork: Fork,
  { tree, message, trailers }: { tree: string; message?: string; trailers?: readonly string[] },
): Promise<string> {
  const sha = await replay(mirror, fork, trailers);
  if (sha !== undefined && (await treeOf(mirror, sha)) === tree) return sha;
  const commits = await listCommits(mirror, ownRange(fork));
  return commit(mirror, {
    tree,
    parents: [fork.tip],
    message: message ?? (await describeCommits(mirror, commits, fork.tip, tree)),
  });
}
