import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { HostError } from "../wording/host-error.ts";
import { digestOf } from "../wording/text.ts";
import { attributeRules, readAttribute } from "./attributes.ts";
import { withCheckout } from "./checkout.ts";
import { listChanges, namesOf } from "./diff.ts";
import { commit, findMergeBase, mergeBaseQuestion, treeOf } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import { type Git, gitFailure, joinNul, splitNul } from "./run.ts";
import { DEFAULT_COMMITTER } from "./user-git.ts";

const MERGE_TREE = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];

/** The outcome of a three-way merge. With conflicts, the tree holds their markers. */
export interface Merged {
  readonly tree: string;
  readonly conflicts: readonly string[];
}

export async function merge(mirror: Mirror, ours: string, theirs: string): Promise<Merged> {
  if (mirror.recall(mergeBaseQuestion(ours, theirs)) === ours) {
    return { tree: await treeOf(mirror, theirs), conflicts: [] };
  }
  const { attributes, forCheckouts } = mirror.user;
  const question = `merge ${ours} ${theirs} ${digestOf([attributes, forCheckouts])}`;
  const output = await mirror.remember(question, async () =>
    (await hasMergeRules(mirror, ours, theirs))
      ? mergeByRules(mirror, ours, theirs)
      : mergeTrees(mirror.git, ours, theirs),
  );
  const [tree = "", ...conflicts] = splitNul(output);
  return { tree, conflicts };
}

/** Whether a merge into `onto` is clean, and leaves it as it was. */
export async function addsNothing(
  mirror: Mirror,
  { tree, conflicts }: Merged,
  onto: string,
): Promise<boolean> {
  return conflicts.length === 0 && tree === (await treeOf(mirror, onto));
}

/** The merged tree, and then each file in conflict, all ended by NULs. */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<string> {
  const ran = await git.attempt([...MERGE_TREE, ours, theirs]);
  if (ran.code === 129) throw new HostError("Sluice needs git 2.38 or later. Upgrade git.");
  if (ran.code !== 0 && (ran.code !== 1 || ran.stdout === "")) throw gitFailure(MERGE_TREE, ran);
  // A conflict between folders can name no file, and is a conflict all the same.
  return ran.code === 1 && splitNul(ran.stdout).length === 1 ? `${ran.stdout}.\0` : ran.stdout;
}

/** Whether a file that both sides changed has a `merge` attribute. */
async function hasMergeRules(mirror: Mirror, ours: string, theirs: string): Promise<boolean> {
  const rules = `${await attributeRules(mirror, ours)}\n${mirror.user.attributes}`;
  if (!/\s(-?merge|binary)\b/.test(rules)) return false;

  const base = await findMergeBase(mirror, ours, theirs);
  const pathsOf = async (sha: string) => (await listChanges(mirror, base, sha)).flatMap(namesOf);
  const ourPaths = new Set(await pathsOf(ours));
  const shared = (await pathsOf(theirs)).filter((path) => ourPaths.has(path));
  return shared.length > 0 && (await readAttribute(mirror, ours, "merge", shared)).size > 0;
}

/** A bare repository reads no attributes, and a merge driver must run without credentials. */
function mergeByRules(mirror: Mirror, ours: string, theirs: string): Promise<string> {
  return withCheckout(mirror, { sha: ours }, async (checkout) => {
    const { git } = checkout;
    const output = await mergeTrees(git, ours, theirs);
    const [tree = ""] = splitNul(output);
    const carrier = await git(["commit-tree", "-p", ours, "-m", "-", tree]);
    await mirror.takeFrom(checkout, [carrier], carrier);
    return output;
  });
}

/** A commit that exists only to give a merge the base that it should have. */
export function scaffold(
  mirror: Mirror,
  treeish: string,
  parents: readonly string[],
): Promise<string> {
  return commit(mirror, { tree: `${treeish}^{tree}`, parents, message: "-" }, DEFAULT_COMMITTER);
}

/** Applies to `onto` the change that leads from `from` to `to`. */
export async function applyChange(
  mirror: Mirror,
  { onto, from, to }: { onto: string; from: string; to: string },
): Promise<Merged> {
  if (onto === from) return { tree: await treeOf(mirror, to), conflicts: [] };
  // Before git 2.40, the only way to choose a merge's base is to give both sides that parent.
  const childOfFrom = (sha: string) =>
    mirror.remember(`scaffold ${sha} ${from}`, () => scaffold(mirror, sha, [from]));
  const [ours, theirs] = await Promise.all([childOfFrom(onto), childOfFrom(to)]);
  return merge(mirror, ours, theirs);
}

/** A commit of these lines of `git ls-tree`, alone or on top of another. The mode 0 removes a path. */
export async function commitEntries(
  mirror: Mirror,
  entries: readonly string[],
  onto?: string,
): Promise<string> {
  const index = join(mirror.folder, `entries-${randomUUID()}.index`);
  const env = { GIT_INDEX_FILE: index };
  try {
    if (onto) await mirror.git(["read-tree", onto], { env });
    await mirror.git(["update-index", "--replace", "-z", "--index-info"], {
      env,
      input: joinNul(entries),
    });
    return await scaffold(mirror, await mirror.git(["write-tree"], { env }), onto ? [onto] : []);
  } finally {
    rmSync(index, { force: true });
  }
}
