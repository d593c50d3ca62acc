// A failure on the forge is run once more before anyone is blamed: on a head, a candidate or the base.
import { HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { Subject, Tx } from "../../kernel/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import type { ForgeVerdict, Rerun } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import { askForge } from "../work/index.ts";
import { noteRetry, readRetries } from "./retries.ts";

/** A rerun that the forge accepted and never showed must not hold the task for ever. */
const RERUN_WITHIN_MS = 10 * MINUTE_MS;
/** How long a failure waits for the rest of its run, which must end before any rerun. */
const RUN_ENDS_WITHIN_MS = HOUR_MS;

/** A commit that fails on the forge, and what has been done about that. */
export interface Rerunnable {
  /** Any task of its repository. */
  readonly task: Task;
  readonly sha: string;
  readonly rerun: Rerun | null;
}

/** A task's head, or a candidate that it leads. */
export function rerunnableOf(tx: Tx, task: Task, sha: string): Rerunnable {
  return { task, sha, rerun: readRetries(tx, { task: task.id, sha }).rerun };
}

const isRerunOn = (tx: Tx, task: Task) => policyOf(getProject(tx, task.project)).rerun_flaky;

/** Turns a failure into a wait, for as long as its rerun is still to come. */
export function awaitRerun(
  tx: Tx,
  { task, rerun }: Rerunnable,
  verdict: ForgeVerdict,
): ForgeVerdict {
  if (verdict.kind !== "fail" || !isRerunOn(tx, task)) return verdict;
  if (rerun?.state === "early" && tx.now < rerun.at + RUN_ENDS_WITHIN_MS) {
    const { retry_at = 0 } = rerun;
    return {
      kind: "wait",
      reason: `${verdict.failure.reason} It is run once more when its workflow has ended.`,
      recheckAt: retry_at > tx.now ? retry_at : rerun.at + RUN_ENDS_WITHIN_MS,
    };
  }
  const isRerunning =
    !rerun ||
    ((rerun.state === "asked" || rerun.state === "done") &&
      verdict.runs.every((run) => rerun.runs.includes(run)));
  const recheckAt = (rerun?.at ?? tx.now) + RERUN_WITHIN_MS;
  return isRerunning && tx.now < recheckAt
    ? { kind: "wait", reason: `${verdict.failure.reason} It is being run once more.`, recheckAt }
    : verdict;
}

/** Gives the rerun's new state, if it has one. */
export function advanceRerun(
  tx: Tx,
  { task, sha, rerun }: Rerunnable,
  owner: Subject,
  failing: readonly string[],
): Rerun | undefined {
  if (!isRerunOn(tx, task) || rerun?.state === "done" || rerun?.state === "refused")
    return undefined;
  const { at = tx.now, retry_at = 0 } = rerun ?? {};
  if (tx.now < retry_at || tx.now >= at + RUN_ENDS_WITHIN_MS) return undefined;

  // More of its jobs may have failed while the run went on.
  const runs = rerun?.state === "asked" ? rerun.runs : failing;
  const result = askForge(
    tx,
    task,
    { name: "rerun", key: sha, grants: ["merge", "check"], owner },
    { action: "rerun", sha, runs: [...runs] },
  );
  if (!result) return rerun ?? { runs, at, state: "asked" };
  return result.is_too_early
    ? { runs, at, state: "early", retry_at: tx.now + MINUTE_MS }
    : { runs, at: tx.now, state: result.was_rerun ? "done" : "refused" };
}

export function rerunOnce(
  tx: Tx,
  task: Task,
  { sha, owner }: { sha: string; owner: Subject },
  failing: readonly string[],
): void {
  const rerun = advanceRerun(tx, rerunnableOf(tx, task, sha), owner, failing);
  if (rerun) noteRetry(tx, { task: task.id, sha }, { rerun });
}
