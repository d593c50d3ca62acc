import type { StepReview } from "../../../contract/jobs/index.ts";
import { reportPacket, reviewStep } from "../../../contract/operations/batches.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { findingsAsText, type Review, runReview } from "../../core/gates/index.ts";
import { post } from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { ownTaskTarget } from "../../core/work/index.ts";
import {
  assertFound,
  clip,
  handler,
  OK,
  paragraphs,
  type Tx,
  untrusted,
  wrongState,
} from "../../kernel/index.ts";
import { isReviewed } from "./brief.ts";
import { findRun, type Run, runs } from "./store.ts";

const MOST_REVIEWS = 60;
const FINDINGS_CHARS = 4_000;

const NEXT: Record<StepReview["verdict"], string> = {
  approve: "Carry on.",
  revise: "Mend what the reviewer found, and then carry on.",
  rethink: "The approach is wrong. Plan the step again, and ask for another review.",
  unavailable: "There is no review of this. Carry on.",
};

function requireRun(tx: Tx, task: Task): Run {
  const run = findRun(tx, task);
  if (run) return run;
  throw wrongState(
    `${task.name} is not a packet of a batch. Its review comes when your turn ends.`,
  );
}

export const handleReviewStep = handler(reviewStep, {
  target: (tx) => ownTaskTarget(tx, {}),
  run(tx, task, { step, type, baseline = null }) {
    const run = requireRun(tx, task);
    const { steps, id } = run.packet;
    if (!steps.includes(step)) {
      throw new Refusal(
        "invalid_input",
        `${id} has no step ${step}. Its steps are: ${steps.join(", ") || "none"}.`,
      );
    }
    if (baseline !== null && !/^[0-9a-f]{7,40}$|^[0-9a-f]{64}$/.test(baseline)) {
      throw new Refusal(
        "invalid_input",
        phrase`\`baseline\` must be a commit id, as \`git rev-parse\` prints it.`,
      );
    }
    if (!isReviewed(run.packet, step, type) || run.reviews.length >= MOST_REVIEWS) {
      return { verdict: "unavailable" as const, next: NEXT.unavailable };
    }
    runs.update(tx, run, { baseline, review: { step, type, name: `step:${tx.newId()}` } });
    return {
      verdict: "pending" as const,
      next: "End your turn now. The verdict starts your next.",
    };
  },
});

export const handleReportPacket = handler(reportPacket, {
  target: (tx) => ownTaskTarget(tx, {}),
  run(tx, task, progress) {
    runs.update(tx, requireRun(tx, task), { progress });
    return OK;
  },
});

/** The reviewer reads the worktree while the worker rests, and its verdict starts the next turn. */
export function advanceStepReview(
  tx: Tx,
  task: Task,
  run: Run,
  asked: NonNullable<Run["review"]>,
): void {
  const { step, type, name } = asked;
  const review = runReview(tx, task, {
    name,
    role: "review",
    commit: null,
    prompt: () => promptFor(run, asked),
  });
  if (review.state === "running") return;

  const verdict = verdictOf(review);
  const findings = clip(findingsAsText(review.findings), FINDINGS_CHARS);
  runs.update(tx, run, {
    review: null,
    reviews: [...run.reviews, { step, type, verdict, findings }],
  });
  post(tx, assertFound(task.session, "a packet's worker"), {
    text: paragraphs(
      `The ${type} review of step ${step}: ${verdict}. ${NEXT[verdict]}`,
      findings && untrusted("review", findings),
    ),
    isProgress: verdict === "approve",
  });
}

function verdictOf({ state, findings }: Review): StepReview["verdict"] {
  if (state !== "fail") return state === "pass" ? "approve" : "unavailable";
  return findings.some(({ message, blocking }) => blocking && /^rethink\b/i.test(message))
    ? "rethink"
    : "revise";
}

function promptFor({ packet }: Run, { step, type }: Pick<StepReview, "step" | "type">): string {
  return paragraphs(
    `Review the ${type} of step ${step} of the packet in ${packet.folder}. PROMPT.md there says what the step must do.`,
    type === "plan"
      ? "The worker's plan is in STATUS.md. Judge whether following it would do that."
      : "The change is in .git/sluice/change.diff. Judge whether it does that. Later steps are not due yet.",
    packet.review_level === 3 &&
      "This packet has the highest review level: also judge its tests, and its safety.",
    "If the whole approach is wrong, begin a blocking finding with the word Rethink.",
  );
}
