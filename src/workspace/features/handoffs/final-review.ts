import type { Model } from "../../../contract/fields.ts";
import type { Output } from "../../../contract/index.ts";
import * as operations from "../../../contract/operations/index.ts";
import { redact } from "../../../contract/redact.ts";
import { table } from "../../../storage/table.ts";
import { findingsAsText } from "../../core/gates/index.ts";
import { modelFor } from "../../core/projects/index.ts";
import {
  closeSession,
  createSession,
  getSession,
  hasGivenUp,
  isIdle,
  post,
  type Session,
  sharedRules,
} from "../../core/sessions/index.ts";
import { isOpen, type Task } from "../../core/tasks/index.ts";
import { ownSessionTarget, promptOf, scopeChangesOf } from "../../core/work/index.ts";
import { handler, paragraphs, type Tx, untrusted, wrongState } from "../../kernel/index.ts";

type FinalReview = Output<"start_final_review">["final_review"] & {
  readonly task: string;
  readonly session: string;
  /** Control has gone back to the worker. */
  readonly is_delivered: boolean;
};

const finalReviews = table<FinalReview, "task">("final_reviews", {
  key: ["task"],
  json: ["findings"],
  flags: ["is_delivered"],
  isCached: true,
});

export function findPendingReview(tx: Tx, task: string | null): FinalReview | undefined {
  return finalReviews.list(tx, "WHERE NOT is_delivered").find((each) => each.task === task);
}

export function describeFinalReview(tx: Tx, task: Task): Output<"get_handoff">["final_review"] {
  const review = finalReviews.get(tx, task.id);
  return review
    ? { state: review.state, summary: review.summary, findings: review.findings }
    : null;
}

export function beginFinalReview(tx: Tx, task: Task, model: Model | undefined): void {
  const { id } = createSession(tx, {
    name: task.name,
    role: "reviewer",
    access: "final_reviewer",
    project: task.project,
    task: task.id,
    place: { kind: "worktree" },
    model: modelFor(model, "review") ?? modelFor(task.model, "review"),
    model_role: "review",
  });
  const asked = untrusted("task", paragraphs(promptOf(tx, task), scopeChangesOf(tx, task)));
  post(tx, id, {
    text: `Judge whether this worktree, compared with ${task.base}, does all of this task, and does it well:\n${asked}`,
  });
  finalReviews.put(tx, {
    task: task.id,
    session: id,
    state: "running",
    summary: null,
    findings: [],
    is_delivered: false,
  });
}

/** When the reviewer's launch is over, the worker gets the result. No submission is no pass. */
export function reconcileFinalReview(tx: Tx, task: Task): void {
  const review = findPendingReview(tx, task.id);
  if (!review) return;
  const reviewer = getSession(tx, review.session);
  const isOver = reviewer.state === "closed" || isIdle(reviewer) || hasGivenUp(reviewer);
  if (!isOver || reviewer.launch !== null) return;

  closeSession(tx, reviewer.id);
  const state = review.state === "running" ? "no_verdict" : review.state;
  finalReviews.update(tx, review, { state, is_delivered: true });

  if (task.session === null || !isOpen(task)) return;
  const said =
    review.summary === null
      ? null
      : untrusted("final review", paragraphs(review.summary, findingsAsText(review.findings)));
  const results = {
    pass: "passed",
    changes_requested: "asks for changes",
    no_verdict: "ended with no verdict, which is not a pass",
  };
  post(tx, task.session, { text: paragraphs(`The final review ${results[state]}.`, said) });
}

export function finalReviewerBrief(_tx: Tx, session: Session): string | undefined {
  if (session.access !== "final_reviewer") return undefined;
  return paragraphs(
    "You are the final reviewer of a task, run by Sluice. You did not write it. End by calling `submit_final_review`.",
    sharedRules(session),
  );
}

export const handleSubmitFinalReview = handler(operations.submitFinalReview, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, reviewer, { verdict, summary, findings = [] }) {
    const review = findPendingReview(tx, reviewer.task);
    if (review?.session !== reviewer.id || review.state !== "running")
      throw wrongState("This review has ended. End your turn.");
    const kept = findings.map((finding) => ({ ...finding, message: redact(finding.message) }));
    finalReviews.update(tx, review, { state: verdict, summary: redact(summary), findings: kept });
    return { next: "The verdict is in. End your turn." };
  },
});
