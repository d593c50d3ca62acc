import type { Tx } from "../../kernel/index.ts";
import {
  CHANGES_FILES,
  type Check,
  checkBase,
  checkFor,
  type Failure,
  findBaseRun,
  findHeadRun,
  judgeOnForge,
  listHeadRuns,
  lookAgain,
  markRed,
  readBase,
  runCheck,
  supersedeRuns,
} from "../remote/index.ts";
import { baseOf, subjectOf } from "../tasks/index.ts";
import { requestRefresh } from "../work/index.ts";
import { awaitRerun, rerunnableOf, rerunOnce } from "./forge-rerun.ts";
import { noteRetry, readRetries } from "./retries.ts";
import { readEvidence } from "./store.ts";
import { type Case, escalate, fail, pass, underWay, type Verdict, wait } from "./verdict.ts";

function failed(failure: Failure, more: Partial<Verdict> = {}): Verdict {
  return fail(failure.reason, {
    detail: failure.log,
    signature: failure.signature,
    isFirm: true,
    ...more,
  });
}

/** A base that never passed is no excuse: making it pass may be the very task. */
function mayBeInherited(tx: Tx, { task }: Case, failure: Failure): boolean {
  if (failure.signature === CHANGES_FILES) return !task.request.is_repair;
  const base = readBase(tx, task.project, baseOf(task));
  return (
    (base.was_green || base.red !== null) && failure.signature !== null && !task.request.is_repair
  );
}

function checkVerdict(tx: Tx, judged: Case, check: Check): Verdict {
  const { facts } = judged.revision;
  const run = findHeadRun(tx, check.id, judged.revision);
  if (!run) return underWay("The check is running.");
  const { failure } = run;
  if (!failure) return pass("The check passed.");
  if (!mayBeInherited(tx, judged, failure)) return failed(failure);

  const ofBase = findBaseRun(tx, check.id, facts.merge_base);
  if (!ofBase)
    return underWay("The check failed, and its base is being checked for the same failure.");
  const isInherited = ofBase.failure?.signature === failure.signature;
  return isInherited
    ? wait(`Its base fails in the same way, so it waits for a repair. ${failure.reason}`)
    : failed(failure);
}

function onForge(tx: Tx, judged: Case): Verdict | undefined {
  const { task, revision, project } = judged;
  if (task.pull === null) return undefined;

  const seen = judgeOnForge(tx, project, revision.sha, revision.created_at);
  const verdict = awaitRerun(tx, rerunnableOf(tx, task, revision.sha), seen);
  switch (verdict.kind) {
    case "none":
      return undefined;
    case "pass":
      return pass(verdict.reason);
    case "wait":
      return wait(verdict.reason, verdict.recheckAt);
    case "escalate":
      return escalate(verdict.reason);
    case "fail":
      return isInheritedOnForge(tx, judged, verdict.failure)
        ? wait(
            `Its base fails in the same way, so it waits for a repair. ${verdict.failure.reason}`,
          )
        : failed(verdict.failure);
  }
}

function isInheritedOnForge(tx: Tx, { task, revision }: Case, failure: Failure): boolean {
  const { red } = readBase(tx, task.project, baseOf(task));
  if (red === null || task.request.is_repair) return false;
  if (red.source === "check") return readRetries(tx, revision).is_inherited;
  return red.reason === failure.reason && red.signature === failure.signature;
}

const SEVERITY: readonly Verdict["verdict"][] = ["fail", "wait", "escalate", "pass"];

export function ciVerdict(tx: Tx, judged: Case): Verdict {
  const { candidate } = readEvidence(tx, judged.revision);
  if (candidate) return failed(candidate, { needsBase: true });

  const check = checkFor(tx, judged.task);
  const parts = [check && checkVerdict(tx, judged, check), onForge(tx, judged)].filter(
    (part) => part !== undefined,
  );
  const [worst] = parts.sort((a, b) => SEVERITY.indexOf(a.verdict) - SEVERITY.indexOf(b.verdict));
  if (!worst)
    return escalate(
      "The project has no check and no CI, so nothing tested this commit. Give it a check command.",
    );
  return worst.verdict === "pass" ? pass(parts.map(({ reason }) => reason).join(" ")) : worst;
}

/** Starts whatever the verdict still lacks, and takes in what has finished. */
export function gatherCi(tx: Tx, judged: Case): void {
  const check = checkFor(tx, judged.task);
  if (check) gatherCheck(tx, judged, check);
  if (judged.task.pull !== null) gatherOnForge(tx, judged);
}

function gatherCheck(tx: Tx, judged: Case, check: Check): void {
  const { task, revision } = judged;
  const run =
    findHeadRun(tx, check.id, revision) ??
    runCheck(tx, check, {
      purpose: "head",
      owner: subjectOf(task),
      commit: { sha: revision.sha, branch: task.branch },
      base: { sha: revision.facts.merge_base, branch: baseOf(task) },
      tree: revision.facts.tree,
    });
  if (run?.failure && mayBeInherited(tx, judged, run.failure))
    traceToBase(tx, judged, check, run.failure);
}

/** A failure that the base shares is nobody's fault. The task waits, then moves to the mended base. */
function traceToBase(tx: Tx, judged: Case, check: Check, failure: Failure): void {
  const { task, revision } = judged;
  const { merge_base, base_sha } = revision.facts;
  const ofBase = checkBase(tx, check, { sha: merge_base, branch: baseOf(task) }, null);
  if (!ofBase) return;

  const base = readBase(tx, task.project, baseOf(task));
  const hasWaited = readRetries(tx, revision).is_inherited;
  if (ofBase.failure?.signature !== failure.signature) {
    // The base passed on a second try, so this commit gets one too.
    if (!hasWaited) return;
    supersedeRuns(tx, listHeadRuns(tx, revision));
    noteRetry(tx, revision, { is_inherited: false });
    tx.touch("task", task.id);
  } else if (base.red === null && (hasWaited || base_sha !== merge_base)) {
    moveToMendedBase(tx, judged);
  } else {
    if (base.red === null) {
      markRed(tx, base, { ...ofBase.failure, sha: merge_base, source: "check" });
      // It may have been mended while its check ran.
      lookAgain(tx, task.project);
    }
    noteRetry(tx, revision, { is_inherited: true });
  }
}

function moveToMendedBase(tx: Tx, { task, revision }: Case): void {
  // It was tried and met conflicts, which only a new commit can settle.
  if (revision.conflicts !== null) return;
  noteRetry(tx, revision, { is_inherited: false, is_inherited_on_forge: false });
  requestRefresh(tx, task);
}

function gatherOnForge(tx: Tx, judged: Case): void {
  const { task, revision, project } = judged;
  const verdict = judgeOnForge(tx, project, revision.sha, revision.created_at);
  if (verdict.kind !== "fail") return;

  const { is_inherited_on_forge } = readRetries(tx, revision);
  if (isInheritedOnForge(tx, judged, verdict.failure))
    return noteRetry(tx, revision, { is_inherited_on_forge: true });
  const isMended = readBase(tx, task.project, baseOf(task)).red === null;
  if (is_inherited_on_forge && isMended && task.kind === "work")
    return moveToMendedBase(tx, judged);
  rerunOnce(tx, task, { sha: revision.sha, owner: subjectOf(task) }, verdict.runs);
}
