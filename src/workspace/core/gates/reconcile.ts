import { ProofPart } from "../../../contract/jobs/index.ts";
import type { GateName } from "../../../contract/views/tasks.ts";
import { short } from "../../../contract/words.ts";
import {
  logDecision,
  paragraphs,
  record,
  schedule,
  type Tx,
  untrusted,
} from "../../kernel/index.ts";
import { cancelJob } from "../machines/index.ts";
import { post } from "../sessions/index.ts";
import {
  getTask,
  isSubmitted,
  moveTask,
  subjectOf,
  type Task,
  updateTask,
} from "../tasks/index.ts";
import { isDescribed, recordVerdicts, requestRefresh } from "../work/index.ts";
import {
  askAboutEscalatedGates,
  askAboutFirmFailures,
  askAboutFlaws,
  askAboutLoop,
  askToMerge,
  withdrawMergeAsk,
} from "./asking.ts";
import { gatherCi } from "./ci.ts";
import { lookForEdits } from "./edits.ts";
import { deliverComments, followRetarget, reportToForge } from "./forge-upkeep.ts";
import {
  asRows,
  caseOf,
  gatesWith,
  holdsOnLanding,
  isPermitted,
  judge,
  judgeGate,
  whyOff,
} from "./judge.ts";
import {
  countFailure,
  describeTrigger,
  findTrippedGuard,
  type Guard,
  notePasses,
} from "./loop-guard.ts";
import { gatherMessage } from "./message.ts";
import { findProof, gatherProof, proofReview } from "./proof.ts";
import { describeProof } from "./proof-wording.ts";
import { cardReview, codeReviews, GATE_REVIEWS } from "./review.ts";
import { forgetReviews, runReview } from "./reviews.ts";
import {
  addApproval,
  addEvidence,
  earlySignOffs,
  listPermits,
  readApprovals,
  readEvidence,
  writeApprovals,
} from "./store.ts";
import { type Case, isClear, type Verdicts } from "./verdict.ts";

/** Judges a submitted task's head, and acts on the verdicts. */
export function reconcileGates(tx: Tx, task: Task): void {
  if (task.published === null) return;

  if (!isSubmitted(task)) callOff(tx, task);
  else if (!task.is_committing && task.refresh === null && task.next_base === null)
    advance(tx, task);
  // After the verdicts, so that a failure and a comment that arrive together reach one turn.
  if (task.pull !== null) deliverComments(tx, getTask(tx, task.id));
}

/** The head is about to change, so what is still being learned about it is wasted. */
function callOff(tx: Tx, task: Task): void {
  for (const name of ["check", "message", ...ProofPart.options])
    cancelJob(tx, subjectOf(task), name);
  cancelJob(tx, subjectOf(task), "look");
  forgetReviews(tx, task, GATE_REVIEWS, ({ state }) => state === "running");
}

function advance(tx: Tx, task: Task): void {
  const judged = caseOf(tx, task);
  if (!judged || !isDescribed(judged.revision) || followRetarget(tx, judged)) return;

  const early = earlySignOffs.get(tx, task.id);
  if (early) {
    if (judged.revision.sha.startsWith(early.sha ?? ""))
      addApproval(tx, judged.revision, early.signed_by, [], early.approver);
    earlySignOffs.delete(tx, early);
  }
  gatherEvidence(tx, judged);
  const verdicts = judge(tx, judged);
  recordVerdicts(tx, judged.revision, asRows(verdicts, judged.revision.sha));
  if (getTask(tx, task.id).refresh !== null) return;

  for (const { recheckAt } of Object.values(verdicts))
    if (recheckAt) schedule(tx, "task", task.id, recheckAt);
  reportToForge(tx, judged, verdicts);
  act(tx, judged, verdicts);
}

/** The cheap gates come first, then the check, and a review only for a commit that could merge. */
function gatherEvidence(tx: Tx, judged: Case): void {
  const { task, revision } = judged;
  const approvals = readApprovals(tx, revision);
  const verdictOf = (gate: GateName) => judgeGate(tx, judged, gate, approvals);

  const mergeable = verdictOf("mergeable");
  if (mergeable.verdict === "wait") {
    requestRefresh(tx, task);
    return;
  }
  const isTripped = findTrippedGuard(tx, task) !== undefined;
  const hasFailed = [mergeable, verdictOf("scope"), verdictOf("base")].some(
    ({ verdict }) => verdict === "fail",
  );
  if (!whyOff(judged, "ci") && (!hasFailed || isTripped || task.kind === "external"))
    gatherCi(tx, judged);

  if (!whyOff(judged, "message") && (!hasFailed || isTripped)) gatherMessage(tx, judged);

  const isGreen = !hasFailed && !isTripped && !["wait", "fail"].includes(verdictOf("ci").verdict);
  const isProving = !whyOff(judged, "proof") && (!hasFailed || isTripped);
  if (isProving) gatherProof(tx, judged);
  const proof = isProving ? findProof(tx, judged) : undefined;
  // The reviewer is told whether the new tests fail without the change. The old ones run beside it.
  const isReady =
    isGreen && !proof?.owed.includes("new_tests") && verdictOf("proof").verdict !== "fail";
  const isWanted = isReady || readEvidence(tx, revision).wants_review;
  const card =
    isGreen && verdictOf("scope").verdict === "wait" ? cardReview(tx, judged) : undefined;
  const ofTests =
    isProving && verdictOf("proof").verdict === "wait" ? proofReview(tx, judged) : undefined;
  const code =
    isWanted && verdictOf("review").verdict === "wait"
      ? codeReviews(tx, judged, proof && describeProof(proof))
      : null;
  const requests = [code ?? [], card ?? [], ofTests ?? []].flat();
  for (const request of requests) runReview(tx, task, request);
}

function act(tx: Tx, judged: Case, verdicts: Verdicts): void {
  const { task, revision, policy } = judged;
  const wasTripped = findTrippedGuard(tx, task) !== undefined;
  const failed = gatesWith(verdicts, "fail");
  for (const gate of failed)
    countFailure(tx, task, gate, revision.sha, verdicts[gate], policy.tier !== "fast");
  notePasses(tx, task, gatesWith(verdicts, "pass"));
  reportRequestedReview(tx, judged, verdicts);

  const guard = findTrippedGuard(tx, task);
  if (guard && !wasTripped) stopLoop(tx, judged, guard);
  const isApprovedAnyway = guard !== undefined && listPermits(tx, task, revision).length > 0;
  if (guard && !isApprovedAnyway) askAboutLoop(tx, judged, verdicts, guard);
  else askAboutEscalatedGates(tx, judged, verdicts);
  askAboutFirmFailures(tx, judged, verdicts, isApprovedAnyway);

  askAboutFlaws(tx, judged, guard !== undefined);
  const isPassing = Object.values(verdicts).every(isClear);
  const isAllowed = isPermitted(tx, judged);
  if (isPassing && !isAllowed && !guard) askToMerge(tx, judged, verdicts);
  else withdrawMergeAsk(tx, judged);

  if (failed.length > 0 && !guard && task.session !== null)
    return sendBack(tx, judged, verdicts, task.session);
  if (isPassing && isAllowed) lookForEdits(tx, judged);
  const mayLand = isPassing && isAllowed && holdsOnLanding(tx, task).length === 0;
  moveTask(tx, task, mayLand ? "landing" : "gating");
}

/** Whoever called `review` hears of a pass by an event, as they would of a failure. */
function reportRequestedReview(tx: Tx, { task, revision }: Case, { review }: Verdicts): void {
  if (review.verdict !== "pass" || !readEvidence(tx, revision).owes_report) return;
  addEvidence(tx, revision, { owes_report: false });
  record(tx, "gate_passed", `${task.name} passed review on ${short(revision.sha)}.`, {
    task: task.id,
  });
}

function stopLoop(tx: Tx, { task, revision }: Case, guard: Guard): void {
  updateTask(tx, task, { armed_by: null, armed_at: null });
  writeApprovals(tx, revision, []);
  const text = `${task.name} needs the owner: ${describeTrigger(guard)}.`;
  record(tx, "task_escalated", text, { task: task.id });
  logDecision(tx, text, "tech");
}

/** A failure's log or findings become the agent's next message. */
function sendBack(tx: Tx, { task, revision }: Case, verdicts: Verdicts, worker: string): void {
  const failed = gatesWith(verdicts, "fail");
  const receive_base = failed.some((gate) => verdicts[gate].needsBase);
  const text = paragraphs(
    `Your commit ${short(revision.sha)} failed ${failed.length > 1 ? "the gates" : "the gate"} ${failed.join(" and ")}.`,
    ...failed.map((gate) =>
      untrusted(gate, paragraphs(verdicts[gate].reason, verdicts[gate].detail)),
    ),
    receive_base &&
      `${task.base} has moved on, and is now merged into your worktree. Resolve any conflict first.`,
    "Mend the cause and commit. If the gate is wrong, change nothing and say why: the owner will read it.",
  );
  post(tx, worker, { text, key: `gates:${revision.sha}:${failed.join()}` });
  moveTask(tx, task, "working", { receive_base });
}
