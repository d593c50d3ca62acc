import type { Hold } from "../../../contract/holds.ts";
import { GateName, type GateVerdict } from "../../../contract/views/tasks.ts";
import { holdsOn, type Tx } from "../../kernel/index.ts";
import { workspaceHolds } from "../bounds/index.ts";
import { projectHolds } from "../machines/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import { findPull } from "../remote/index.ts";
import { getSession, isIdle } from "../sessions/index.ts";
import type { Task } from "../tasks/index.ts";
import { armedBy, findRevision, isDescribed, unclearedFlaws } from "../work/index.ts";
import { baseVerdict, blockedVerdict, mergeableVerdict, stackVerdict } from "./branch-rules.ts";
import { ciVerdict } from "./ci.ts";
import { protectedVerdict, scopeVerdict } from "./diff-rules.ts";
import { findTrippedGuard } from "./loop-guard.ts";
import { messageVerdict } from "./message.ts";
import { findProof, proofVerdict } from "./proof.ts";
import { cardReview, findReviews, reviewVerdict, verdictOfReviews } from "./review.ts";
import { type Approval, listPermits, readApprovals } from "./store.ts";
import { type Case, isClear, off, pass, type Verdict, type Verdicts } from "./verdict.ts";

/** Why a task whose gates pass may not land yet. Whoever lifts one touches the task. */
export const landHolds = holdsOn<Task>();

export function caseOf(tx: Tx, task: Task): Case | undefined {
  const revision = findRevision(tx, task);
  const project = getProject(tx, task.project);
  return (
    revision && {
      task,
      revision,
      project,
      policy: policyOf(project),
      pull: findPull(tx, task),
      flaws: unclearedFlaws(tx, task, revision.facts.flaws),
    }
  );
}

export function whyOff({ task, policy }: Case, gate: GateName): string | undefined {
  // A packet from before these gates existed does not list them.
  const isNewerThanPacket =
    (gate === "proof" || gate === "message") &&
    task.request.part_of === "batch" &&
    task.request.gates_off !== undefined;
  if (task.request.gates_off?.includes(gate) || isNewerThanPacket)
    return "It applies when the batch is integrated.";
  if (policy.tier === "fast" && ["ci", "proof", "review"].includes(gate))
    return "The project is on the fast tier.";
  return gate === "review" && !policy.review ? "The project has review switched off." : undefined;
}

function scopeAndCard(tx: Tx, judged: Case): Verdict {
  const rules = scopeVerdict(judged);
  const card = cardReview(tx, judged);
  if (!card || rules.verdict !== "pass") return rules;
  return verdictOfReviews(findReviews(tx, judged, [card]), "The card check");
}

/** Whether `proof` knows each test. Undefined while that is yet to be seen. */
function areTestsKnown(tx: Tx, judged: Case): boolean | undefined {
  if (
    judged.revision.facts.weakened_tests.length === 0 ||
    judgeGate(tx, judged, "proof", []).verdict === "off"
  )
    return false;
  const proof = findProof(tx, judged);
  if (!proof || proof.owed.includes("old_tests")) return undefined;
  return proof.old_tests?.is_known ?? proof.tests.is_known;
}

const GATES: Record<GateName, (tx: Tx, judged: Case) => Verdict> = {
  ci: ciVerdict,
  proof: proofVerdict,
  review: reviewVerdict,
  scope: scopeAndCard,
  protected: (tx, judged) => protectedVerdict(judged, areTestsKnown(tx, judged)),
  message: messageVerdict,
  mergeable: (_, judged) => mergeableVerdict(judged),
  blocked: blockedVerdict,
  stack: stackVerdict,
  base: (_, judged) => baseVerdict(judged),
};

/** An approval stands in for a verdict that is missing or disputed, never for a red or running check. */
function waive(gate: GateName, verdict: Verdict, approvals: readonly Approval[]): Verdict {
  const approval = approvals.find(({ waived }) => waived.includes(gate));
  const isBeyondWaiver =
    verdict.isFirm || (verdict.verdict === "wait" && gate !== "review" && gate !== "scope");
  if (!approval || isClear(verdict) || isBeyondWaiver) return verdict;
  return pass(
    `Approved by ${approval.by}. ${verdict.verdict === "wait" ? "" : verdict.reason}`.trim(),
  );
}

export function judgeGate(
  tx: Tx,
  judged: Case,
  gate: GateName,
  approvals: readonly Approval[],
): Verdict {
  const reason = whyOff(judged, gate);
  return reason === undefined ? waive(gate, GATES[gate](tx, judged), approvals) : off(reason);
}

/** Every gate's verdict on the evidence so far. It changes nothing. */
export function judge(tx: Tx, judged: Case): Verdicts {
  const approvals = readApprovals(tx, judged.revision);
  const verdicts = GateName.options.map((gate) => [gate, judgeGate(tx, judged, gate, approvals)]);
  return Object.fromEntries(verdicts) as Verdicts;
}

export function gatesWith(verdicts: Verdicts, ...kinds: Verdict["verdict"][]): GateName[] {
  return GateName.options.filter((gate) => kinds.includes(verdicts[gate].verdict));
}

export function asRows(verdicts: Verdicts, sha: string): GateVerdict[] {
  return GateName.options.map((gate) => ({
    gate,
    verdict: verdicts[gate].verdict,
    sha,
    reason: verdicts[gate].reason,
  }));
}

/** Once the loop guard has tripped, being armed is not enough: only the owner's answer counts. */
export function isPermitted(tx: Tx, { task, revision }: Case): boolean {
  if (listPermits(tx, task, revision).length > 0) return true;
  return armedBy(tx, task) !== null && !findTrippedGuard(tx, task);
}

export function holdsOnLanding(tx: Tx, task: Task): Hold[] {
  // Until a project is verified, nobody knows which checks its forge runs and requires.
  const unverified = projectHolds(tx, getProject(tx, task.project));
  return [...workspaceHolds(tx, "land"), ...unverified, ...landHolds.of(tx, task)];
}

/** Everything that a merge rests on, read afresh. A landing asks again right before it commits. */
export function isClearToLand(tx: Tx, task: Task): boolean {
  const judged = caseOf(tx, task);
  if (!judged || !isDescribed(judged.revision) || task.refresh !== null || task.next_base !== null)
    return false;
  if (task.session !== null && !isIdle(getSession(tx, task.session))) return false;
  const isPassing = Object.values(judge(tx, judged)).every(isClear);
  return isPassing && isPermitted(tx, judged) && holdsOnLanding(tx, task).length === 0;
}
