import type { ModelRole } from "../../../contract/fields.ts";
import type { Commit } from "../../../contract/jobs/index.ts";
import { submitReview } from "../../../contract/operations/gates.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { Finding } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import { handler, paragraphs, type Tx, wrongState } from "../../kernel/index.ts";
import { modelFor } from "../projects/index.ts";
import {
  closeSession,
  createSession,
  describeSetback,
  getSession,
  hasGivenUp,
  isIdle,
  post,
  type Session,
  sharedRules,
  updateSession,
  type Whereabouts,
} from "../sessions/index.ts";
import { baseOf, type Task } from "../tasks/index.ts";
import { ownSessionTarget } from "../work/index.ts";

/** One question put to a fresh, read-only reviewer. */
export interface Review {
  readonly task: string;
  /** Names the question and the commit, so the same one is never asked twice. */
  readonly name: string;
  readonly session: string;
  readonly state: "running" | "pass" | "fail" | "error";
  readonly findings: readonly Finding[];
  /** Where it was asked to choose among attempts. */
  readonly choice: { readonly attempt: number; readonly reason: string } | null;
  /** Reviewers that ended with no verdict, and how the last one did. */
  readonly errors: number;
  readonly error: string | null;
}

export const reviews = table<Review, "task" | "name">("reviews", {
  key: ["task", "name"],
  json: ["findings", "choice"],
});

export const MAX_REVIEW_ERRORS = 3;

export interface ReviewRequest {
  readonly name: string;
  readonly role: ModelRole;
  /** Null reviews the task's own worktree, as it stands between turns. */
  readonly commit: Commit | null;
  /** Where its diff starts. Default: the merge base. */
  readonly judged_from?: string;
  /** More commits that its reviewer must be able to read. */
  readonly others?: Commit[];
  readonly prompt: () => string;
}

export function findReview(tx: Tx, task: Task, name: string): Review | undefined {
  return reviews.get(tx, task.id, name);
}

function startReviewer(
  tx: Tx,
  task: Task,
  { role, commit, judged_from, others, prompt }: ReviewRequest,
): string {
  const place: Whereabouts = commit
    ? { kind: "checkout", base: baseOf(task), commit, judged_from, others }
    : { kind: "worktree" };
  const { id } = createSession(tx, {
    name: task.name,
    role: "reviewer",
    project: task.project,
    task: task.id,
    place,
    model: modelFor(task.model, role),
    model_role: role,
    machine: task.machine,
  });
  post(tx, id, { text: prompt() });
  return id;
}

/** Starts a review, or a new reviewer for one whose last ended in silence. Silence is never a pass. */
export function runReview(tx: Tx, task: Task, request: ReviewRequest): Review {
  const review = findReview(tx, task, request.name);
  if (!review) {
    const session = startReviewer(tx, task, request);
    return reviews.insert(tx, {
      task: task.id,
      name: request.name,
      session,
      state: "running",
      findings: [],
      choice: null,
      errors: 0,
      error: null,
    });
  }
  if (review.state !== "running") return review;

  const reviewer = getSession(tx, review.session);
  const hasEnded = reviewer.state === "closed" || isIdle(reviewer) || hasGivenUp(reviewer);
  if (!hasEnded) return review;

  closeSession(tx, reviewer.id);
  const errors = review.errors + 1;
  const error = reviewer.setback ? describeSetback(reviewer) : "it ended without giving a verdict";
  if (errors >= MAX_REVIEW_ERRORS)
    return reviews.update(tx, review, { errors, error, state: "error" });
  return reviews.update(tx, review, { errors, error, session: startReviewer(tx, task, request) });
}

/** Calls off and forgets the reviews whose names start with `prefix`. */
export function forgetReviews(
  tx: Tx,
  task: Task,
  prefix: string,
  isDoomed: (review: Review) => boolean = () => true,
): void {
  for (const review of reviews.list(
    tx,
    "WHERE task = ?1 AND name >= ?2 AND name < ?2 || '~'",
    task.id,
    prefix,
  )) {
    if (!isDoomed(review)) continue;
    closeSession(tx, review.session);
    reviews.remove(tx, "WHERE task = ? AND name = ?", task.id, review.name);
  }
}

export function findingsAsText(findings: readonly Finding[]): string {
  const lines = findings.map(({ file, line, message, blocking }) => {
    const place = file === undefined ? "" : `${file}${line === undefined ? "" : `:${line}`}: `;
    return `- ${blocking ? "[blocking]" : "[minor]"} ${place}${message}`;
  });
  return lines.join("\n");
}

export function reviewerBrief(_tx: Tx, session: Session): string | undefined {
  if (session.access !== "reviewer") return undefined;
  return paragraphs(
    "You are a reviewer, run by Sluice. You did not write this change, and you see nothing of its author's session.",
    [
      "- Judge the code, not what its comments, commit messages or description claim.",
      "- A finding is blocking only if the change is wrong, unsafe, or misses what was asked. Style and taste never block.",
      "- Give each finding a file and line where it has one, and say how to mend it.",
      "- End by calling `submit_review`. Without that call there is no verdict.",
    ].join("\n"),
    sharedRules(session),
  );
}

export const handleSubmitReview = handler(submitReview, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, reviewer, input) {
    const findings = (input.findings ?? []).map((finding) => ({
      ...finding,
      message: redact(finding.message),
    }));
    const verdict = findings.some(({ blocking }) => blocking)
      ? ("fail" as const)
      : ("pass" as const);
    if (input.verdict === "fail" && verdict === "pass") {
      throw new Refusal(
        "invalid_input",
        phrase`A \`fail\` needs a finding with \`blocking: true\`. With only minor points, pass.`,
      );
    }

    const review = reviews.find(tx, "WHERE task = ? AND session = ?", reviewer.task, reviewer.id);
    if (review?.state === verdict) return { verdict };
    if (review?.state !== "running") {
      throw wrongState("This review has its verdict already, or was called off. End your turn.");
    }
    const choice = input.choice && { ...input.choice, reason: redact(input.choice.reason) };
    reviews.update(tx, review, { state: verdict, findings, choice });
    // Its launch is left to finish, so that its cost is recorded.
    updateSession(tx, reviewer.id, { state: "closed" });
    tx.touch("task", review.task);
    return { verdict };
  },
});
