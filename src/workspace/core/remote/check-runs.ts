import { ProofPart, TestSummary } from "../../../contract/jobs/index.ts";
import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";
import type { Revision } from "../work/index.ts";
import type { Failure } from "./store.ts";

/** One run of a project's check. Rows are history: a later run is another row. */
export interface CheckRun {
  readonly seq: number;
  /** Changes with the commands, so a run of other commands never counts. */
  readonly check_id: string;
  readonly purpose: "head" | "candidate" | "base";
  /** Whose head it ran on. */
  readonly task: string | null;
  readonly sha: string;
  readonly tree: string | null;
  /** The commit of a base that it speaks for: its own, or the one that its tree landed as. */
  readonly base_sha: string | null;
  /** The commit of the base that it was shown, if the check reads the base. */
  readonly read_base: string | null;
  /** These three are unknown for a run from before they were recorded. */
  readonly command: string | null;
  readonly machine: string | null;
  readonly duration_ms: number | null;
  /** Null for a run from before tests were recorded. `to_prove` is for a change from `compared_with`. */
  readonly tests: (TestSummary & { to_prove: ProofPart[]; compared_with: string | null }) | null;
  /** Null for a pass. */
  readonly failure: Failure | null;
  /** A failure that is to be tried again. */
  readonly is_superseded: boolean;
  readonly at: number;
}

export const checkRuns = table<CheckRun, "seq">("check_runs", {
  key: ["seq"],
  json: ["failure", "tests"],
  flags: ["is_superseded"],
  isCached: true,
});

/**
 * The run that decides. A pass holds for every commit with its tree. A failure may be chance, so it
 * holds only for the commit that `isOwn` picks out, where it outweighs any other's pass.
 */
function decidingRun(
  runs: readonly CheckRun[],
  checkId: string,
  isOwn: (run: CheckRun) => boolean,
): CheckRun | undefined {
  const standing = runs.filter((run) => run.check_id === checkId && !run.is_superseded);
  return standing.findLast(isOwn) ?? standing.find(({ failure }) => failure === null);
}

function listTreeRuns(tx: Tx, tree: string): CheckRun[] {
  return checkRuns.list(tx, "WHERE tree = ? ORDER BY seq", tree);
}

function isOf({ task, sha }: Revision): (run: CheckRun) => boolean {
  return (run) => run.task === task && run.sha === sha;
}

export function listHeadRuns(tx: Tx, revision: Revision): CheckRun[] {
  return listTreeRuns(tx, revision.facts.tree).filter(isOf(revision));
}

export function findHeadRun(tx: Tx, checkId: string, revision: Revision): CheckRun | undefined {
  const { tree, merge_base } = revision.facts;
  const runs = listTreeRuns(tx, tree).filter(
    (run) => isOf(revision)(run) || isValidOn(run, merge_base),
  );
  return decidingRun(runs, checkId, isOf(revision));
}

/** A check that reads the base says nothing of the same tree on another. */
export function isValidOn({ read_base }: CheckRun, baseSha: string): boolean {
  return read_base === null || read_base === baseSha;
}

export function findPass(
  tx: Tx,
  checkId: string,
  tree: string,
  baseSha: string,
): CheckRun | undefined {
  const runs = listTreeRuns(tx, tree).filter((run) => isValidOn(run, baseSha));
  return decidingRun(runs, checkId, () => false);
}

export function findBaseRun(
  tx: Tx,
  checkId: string,
  sha: string,
  tree: string | null = null,
): CheckRun | undefined {
  const runs = checkRuns.list(tx, "WHERE base_sha = ? OR tree = ? ORDER BY seq", sha, tree);
  return decidingRun(runs, checkId, (run) => run.base_sha === sha);
}

/** A tree that passed is now this commit of a base, which then needs no run of its own. */
export function noteLandedAs(tx: Tx, run: CheckRun | undefined, base_sha: string): void {
  if (run) checkRuns.update(tx, run, { base_sha });
}

export function supersedeRuns(tx: Tx, runs: readonly (CheckRun | undefined)[]): void {
  for (const run of runs) if (run?.failure) checkRuns.update(tx, run, { is_superseded: true });
}

/** The run that gave a failure of this tree. A forge's failure has none. */
export function findFailedRun(tx: Tx, tree: string, { reason }: Failure): CheckRun | undefined {
  return listTreeRuns(tx, tree).findLast(({ failure }) => failure?.reason === reason);
}

/** Where a tree was last checked, and so where the results of that run are. */
export function findLastMachine(tx: Tx, tree: string): string | null {
  return listTreeRuns(tx, tree).at(-1)?.machine ?? null;
}
