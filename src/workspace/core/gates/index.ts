import { defineModule, reconciles, type Tx } from "../../kernel/index.ts";
import { askAnswered, listTaskAsks } from "../asks/index.ts";
import { briefSections } from "../conversations/index.ts";
import {
  dropping,
  findRevision,
  rejudging,
  type Task,
  taskNotices,
  taskRevived,
} from "../tasks/index.ts";
import { answerGateAsk } from "./asking.ts";
import { answerEditsAsk, lookHold } from "./edits.ts";
import { handlers, refuseIfEscalated } from "./handlers.ts";
import { landHolds } from "./judge.ts";
import { liftEscalation } from "./loop-guard.ts";
import { gateHolds, helperHolds } from "./notices.ts";
import { reconcileGates } from "./reconcile.ts";
import { reviewPrefix } from "./review.ts";
import { forgetReviews, handleSubmitReview, reviewerBrief } from "./reviews.ts";
import { addEvidence } from "./store.ts";

export { awaitsApproval } from "./asking.ts";
export { arm, refuseIfEscalated, signOff } from "./handlers.ts";
export {
  asRows,
  caseOf,
  gatesWith,
  holdAtEveryStage,
  isClearToLand,
  judge,
  landHolds,
  whyOff,
} from "./judge.ts";
export { findEscalation } from "./loop-guard.ts";
export { reviewPrefix } from "./review.ts";
export * from "./reviews.ts";
export { addEvidence, type Evidence, readApprovals, readEvidence } from "./store.ts";

function forgetFailures(tx: Tx, task: Task): void {
  const revision = findRevision(tx, task);
  if (!revision) return;
  addEvidence(tx, revision, { check: undefined, candidate: undefined });
  forgetReviews(tx, task, reviewPrefix(revision), ({ state }) => state !== "pass");
}

/** The owner may still drop one whose ask has been answered. */
function refuseDropOfEscalated(tx: Tx, task: Task): void {
  const isAsked = listTaskAsks(tx, task.id).some(({ kind }) => kind === "gate");
  if (isAsked || tx.caller?.role !== "owner") refuseIfEscalated(tx, task);
}

export const gatesModule = defineModule({
  handlers: [...handlers, handleSubmitReview],
  extensions: [
    reconciles("task", reconcileGates),
    taskNotices.add(helperHolds),
    taskNotices.add(gateHolds),
    briefSections.add(reviewerBrief),
    askAnswered.add(answerGateAsk),
    askAnswered.add(answerEditsAsk),
    landHolds.add(lookHold),
    rejudging.add(forgetFailures),
    dropping.add(refuseDropOfEscalated),
    taskRevived.add(liftEscalation),
  ],
});
