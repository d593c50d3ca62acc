import type { Tx } from "../../kernel/index.ts";
import type { Ask } from "../asks/index.ts";
import { listHeadRuns, supersedeRuns } from "../remote/index.ts";
import { getTask, isOpen, type Task, taskOf, updateTask } from "../tasks/index.ts";
import { clearFlaws, findRevision, recordVerdicts, replyOrDrop } from "../work/index.ts";
import { resetGuards } from "./loop-guard.ts";
import { reviewPrefix } from "./review.ts";
import { forgetReviews } from "./reviews.ts";
import { addApproval, addEvidence } from "./store.ts";

export function answerPushAsk(tx: Tx, ask: Ask): void {
  const task = taskOf(tx, ask);
  if (ask.answer !== "approve")
    return replyOrDrop(tx, updateTask(tx, task, { push_refusals: 0 }), ask);

  clearFlaws(tx, task, ask.subject?.split(" ") ?? []);
  if (task.turn?.held) {
    updateTask(tx, task, { push_refusals: 0, turn: { ...task.turn, id: ask.id, held: undefined } });
  } else {
    judgeAgain(tx, task);
  }
}

/** The owner wants an unchanged head judged again, so its failures no longer count. */
export function judgeAgain(tx: Tx, task: Task): void {
  const revision = findRevision(tx, task);
  if (!revision) return;
  recordVerdicts(tx, revision, []);
  supersedeRuns(tx, listHeadRuns(tx, revision));
  addEvidence(tx, revision, { candidate: undefined, proof: undefined, message: undefined });
  forgetReviews(tx, task, reviewPrefix(revision), ({ state }) => state !== "pass");
}

/** An approval is stored for the commit that the ask named, so it can never reach a later one. */
export function approveNamedCommit(tx: Tx, ask: Ask): void {
  if (ask.answer !== "approve" || ask.task === null || ask.sha === null) return;
  const task = getTask(tx, ask.task);
  const revision = isOpen(task) && findRevision(tx, task, ask.sha);
  if (revision) addApproval(tx, revision, ask.answered_by ?? "owner", ask.waives);
}

export function answerGateAsk(tx: Tx, ask: Ask): void {
  if (ask.answer === "approve") return approveNamedCommit(tx, ask);
  resetGuards(tx, taskOf(tx, ask));
  replyOrDrop(tx, taskOf(tx, ask), ask);
}

export function answerStillFailingAsk(tx: Tx, ask: Ask): void {
  if (ask.answer === "approve") judgeAgain(tx, taskOf(tx, ask));
  else answerGateAsk(tx, ask);
}
