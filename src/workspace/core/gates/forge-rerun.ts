// A failure on the forge is run once more before anyone is blamed, on a head and on a candidate.
import { HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import type { Subject, Tx } from "../../kernel/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import type { ForgeVerdict } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import { askForge } from "../work/index.ts";
import { noteRetry, readRetries } from "./retries.ts";

/** A rerun that the forge accepted and never showed must not hold the task for ever. */
const RERUN_WITHIN_MS = 10 * MINUTE_MS;
/** How long a failure waits for the rest of its run, which must end before any rerun. */
const RUN_ENDS_WITHIN_MS = HOUR_MS;

const isRerunOn = (tx: Tx, task: Task) => policyOf(getProject(tx, task.project)).rerun_flaky;

/** Turns a failure into a wait, for as long as its rerun is still to come. */
export function awaitRerun(tx: Tx, task: Task, sha: string, verdict: ForgeVerdict): ForgeVerdict {
  if (verdict.kind !== "fail" || !isRerunOn(tx, task)) return verdict;
  const { rerun } = readRetries(tx, { task: task.id, sha });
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

export function rerunOnce(
  tx: Tx,
  task: Task,
  { sha, owner }: { sha: string; owner: Subject },
  failing: readonly string[],
): void {
  const commit = { task: task.id, sha };
  const { rerun } = readRetries(tx, commit);
  if (!isRerunOn(tx, task) || rerun?.state === "done" || rerun?.state === "refused") return;
  const { at = tx.now, retry_at = 0 } = rerun ?? {};
  if (tx.now < retry_at || tx.now >= at + RUN_ENDS_WITHIN_MS) return;

  // More of its jobs may have failed while the run went on.
  const runs = rerun?.state === "asked" ? rerun.runs : failing;
  const result = askForge(
    tx,
    task,
    { name: "rerun", key: sha, grants: ["merge", "check"], owner },
    { action: "rerun", sha, runs: [...runs] },
  );
  if (!result) return noteRetry(tx, commit, { rerun: rerun ?? { runs, at, state: "asked" } });
  noteRetry(tx, commit, {
    rerun: result.is_too_early
      ? { runs, at, state: "early", retry_at: tx.now + MINUTE_MS }
      : { runs, at: tx.now, state: result.was_rerun ? "done" : "refused" },
  });
}
