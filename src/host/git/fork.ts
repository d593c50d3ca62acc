import { Commit } from "../../contract/jobs/index.ts";
import { short } from "../../contract/words.ts";
import { SetupError } from "../wording/host-error.ts";
import { digestOf } from "../wording/text.ts";
import { findMergeBase, listCommits } from "./history.ts";
import { addsNothing, applyChange, type Merged, merge, scaffold } from "./merge.ts";
import type { Mirror } from "./mirror.ts";
import { splitLines } from "./run.ts";

/** Where a head's own work begins. */
export interface Fork {
  readonly head: string;
  /** The base's tip. */
  readonly tip: string;
  /** The head's own change is its difference from this commit. */
  readonly sha: string;
  /** All that these reach is someone else's. */
  readonly foreign: readonly string[];
  /** The head holds commits that were once the base's, and that `tip` no longer has. */
  readonly isAdrift: boolean;
}

/**
 * Git's merge base is not enough. When the base loses a commit, the merge base moves back, and
 * that commit looks like the task's own. So the commits that the task was built on count too.
 */
export async function findFork(
  mirror: Mirror,
  tip: string,
  head: string,
  forks: readonly string[],
): Promise<Fork> {
  const earlier = [...new Set(forks)].filter((sha) => sha !== tip);
  const [shared, lost] = await Promise.all([
    findMergeBase(mirror, tip, head),
    mirror.remember(`lost ${tip} ${head} ${digestOf(earlier)}`, () =>
      findLostBase(mirror, tip, head, earlier),
    ),
  ]);
  const foreign = [tip, ...earlier];
  if (lost !== "") return { head, tip, foreign, sha: lost, isAdrift: true };
  if (shared !== "") return { head, tip, foreign, sha: shared, isAdrift: false };
  throw new SetupError(
    `Commit ${short(head)} shares no history with the base. Rebase it onto the base.`,
  );
}

/** The commits that `forks` reach, and that the base no longer has. */
export async function listLost(
  mirror: Mirror,
  tip: string,
  forks: readonly string[],
): Promise<string[]> {
  if (forks.every((sha) => sha === tip)) return [];
  const args = ["rev-list", "--ignore-missing", ...forks, "--not", tip];
  const list = () => mirror.git(args);
  // The answer for a commit that is missing changes once it arrives.
  const isFinal = forks.every((sha) => mirror.recall(`has ${sha}`) !== undefined);
  return splitLines(await (isFinal ? mirror.remember(args.join(" "), list) : list()));
}

/** The newest state of the base in the head, if any of that has left the base. Otherwise empty. */
async function findLostBase(
  mirror: Mirror,
  tip: string,
  head: string,
  forks: readonly string[],
): Promise<string> {
  const lost = new Set(await listLost(mirror, tip, forks));
  const lostForks = forks.filter((sha) => lost.has(sha));
  if (lostForks.length === 0) return "";

  const bases = splitLines(
    (await mirror.git.attempt(["merge-base", "--all", head, tip, ...lostForks])).stdout,
  );
  if (!bases.some((sha) => lost.has(sha))) return "";
  // A head that has merged both the old base and the new one begins its own work after both.
  let both = bases[0] ?? "";
  for (const other of bases.slice(1)) {
    const isRelated = (await findMergeBase(mirror, both, other)) !== "";
    const tree = isRelated ? (await merge(mirror, both, other)).tree : both;
    both = await scaffold(mirror, tree, [both, other]);
  }
  return both;
}

/** The range of the head's own commits. */
export function ownRange({ head, foreign }: Fork): string[] {
  return ["--ignore-missing", head, "--not", ...foreign];
}

/** The tip with the head's own change, and nothing else of the head's history. */
export function mergeOwn(mirror: Mirror, { tip, head, sha, isAdrift }: Fork): Promise<Merged> {
  return isAdrift
    ? applyChange(mirror, { onto: tip, from: sha, to: head })
    : merge(mirror, tip, head);
}

/** Whether `newer` has all that `sha` changes, though perhaps in other commits. */
export async function isWithin(
  mirror: Mirror,
  sha: string,
  newer: string,
  forks: readonly string[],
): Promise<boolean> {
  const shared = await findMergeBase(mirror, sha, newer);
  if (shared === sha) return true;

  const fork = await findFork(mirror, newer, sha, forks).catch(unlessUnrelated);
  return fork !== undefined && addsNothing(mirror, await mergeOwn(mirror, fork), newer);
}

/** For callers of `findFork` to whom unrelated histories are an answer. */
export function unlessUnrelated(error: unknown): undefined {
  if (error instanceof SetupError) return undefined;
  throw error;
}

/** The states of the base that people have merged into a branch. Sluice may never have seen them. */
export async function listMergedBases(
  mirror: Mirror,
  head: string,
  base: Commit,
): Promise<string[]> {
  const merges = await listCommits(mirror, ["--merges", head, "--not", base.sha]);
  const sourceOf = (message: string) =>
    /^Merge (?:branch '|remote-tracking branch '[^/']+\/)([^']+)'/.exec(message)?.[1];
  return merges.flatMap(({ message, parents }) =>
    sourceOf(message) === base.branch ? parents.slice(1) : [],
  );
}
