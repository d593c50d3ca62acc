import type { NewTests, OldTests, ProofPart, TestSummary } from "../../../contract/jobs/index.ts";
import type { Proof as ProofView } from "../../../contract/views/tasks.ts";
import { paragraphs, type Tx, untrusted } from "../../kernel/index.ts";
import { type Check, checkFor, findHeadRun, listHeadRuns, runProof } from "../remote/index.ts";
import { baseOf } from "../tasks/index.ts";
import type { Revision } from "../work/index.ts";
import { describeObjections, describeProof, showObjections } from "./proof-wording.ts";
import { briefOf, findReviews, reviewRequest, verdictOfReviews } from "./review.ts";
import type { ReviewRequest } from "./reviews.ts";
import { addEvidence, readEvidence } from "./store.ts";
import { type Case, escalate, fail, off, pass, underWay, type Verdict } from "./verdict.ts";

/** What is known of a head's tests, once its check has passed. */
export interface Proof {
  readonly check: Check;
  readonly tests: TestSummary;
  readonly old_tests?: OldTests;
  readonly new_tests?: NewTests;
  /** The runs that are still to come. */
  readonly owed: readonly ProofPart[];
}

export function findProof(tx: Tx, { task, revision, policy }: Case): Proof | undefined {
  const check = checkFor(tx, task);
  const run = check && findHeadRun(tx, check.id, revision);
  if (!check || !run?.tests || run.failure) return undefined;

  const { proof } = readEvidence(tx, revision);
  const found = proof?.check === check.id ? proof : undefined;
  // A pass may be another commit's with the same tree, and say nothing of this one's base.
  const isCompared = run.tests.compared_with === revision.facts.merge_base;
  const wanted: ProofPart[] = isCompared ? run.tests.to_prove : ["old_tests", "new_tests"];
  const owed = policy.test_changes === "off" ? [] : wanted.filter((part) => !found?.[part]);
  return { ...found, check, tests: run.tests, owed };
}

export function gatherProof(tx: Tx, judged: Case): void {
  const { task, revision } = judged;
  const proof = findProof(tx, judged);
  for (const part of proof?.owed ?? []) {
    const commit = { sha: revision.sha, branch: task.branch };
    const base = { sha: revision.facts.merge_base, branch: baseOf(task) };
    const found = proof && runProof(tx, proof.check, { part, commit, base });
    if (!found) continue;
    const earlier = readEvidence(tx, revision).proof;
    const check = proof.check.id;
    addEvidence(tx, revision, {
      proof: { ...(earlier?.check === check && earlier), check, [found.part]: found },
    });
  }
}

/** The question for a reviewer, where the project hands the decision to one. */
export function proofReview(tx: Tx, judged: Case): ReviewRequest | undefined {
  const old =
    judged.policy.test_changes === "reviewer" ? findProof(tx, judged)?.old_tests : undefined;
  if (!old || describeObjections(old) === "") return undefined;
  return reviewRequest(tx, judged, "tests", "review", () =>
    paragraphs(
      "This change alters behaviour that the project's tests pinned, or drops tests. Judge only whether its task asks for that. Block it if tests were changed or removed to hide a fault.",
      untrusted("task", briefOf(tx, judged.task)),
      untrusted(
        "proof",
        paragraphs(describeObjections(old), showObjections(old, judged.task.turn?.reply)),
      ),
    ),
  );
}

export function proofVerdict(tx: Tx, judged: Case): Verdict {
  const { task, revision, policy } = judged;
  const { prove } = task.request;
  if (policy.test_changes === "off") return off("The project has it switched off.");
  const check = checkFor(tx, task);
  if (!check)
    return prove
      ? escalate(
          "It must add a test that fails without it, and the project has no check to run one.",
        )
      : off("The project has no check of its own.");
  if (findHeadRun(tx, check.id, revision)?.tests === null)
    return off("Its check ran before single tests were recorded.");

  const proof = findProof(tx, judged);
  if (!proof) return underWay("It starts once the check passes.");
  const { tests, old_tests, new_tests, owed } = proof;
  if (owed.length > 0) return underWay("Its tests are being compared with the base's.");

  const summary = describeProof(proof);
  if (
    prove &&
    new_tests?.is_sure !== false &&
    (new_tests?.biting ?? 0) + (new_tests?.others_biting ?? 0) === 0
  )
    return fail(
      `No test of this change fails without it, and this task needs one that does. ${summary}`,
      { signature: "no test fails without it" },
    );

  const objections = old_tests ? describeObjections(old_tests) : "";
  const isUnproven = prove && new_tests?.is_sure === false;
  const doubts = [
    tests.problem,
    isUnproven && "It must add a test that fails without it, and that could not be tried.",
  ].filter(Boolean);
  if (!old_tests || objections === "")
    return doubts.length > 0 ? escalate(doubts.join(" ")) : pass(summary);

  const review = doubts.length === 0 ? proofReview(tx, judged) : undefined;
  const detail = showObjections(old_tests, task.turn?.reply);
  if (!review) return { ...escalate([objections, ...doubts].join(" ")), detail };
  const decided = verdictOfReviews(
    findReviews(tx, judged, [review]),
    "The review of its changes to tests",
  );
  return decided.verdict === "pass"
    ? pass(`A reviewer approved. ${objections}`)
    : { detail, ...decided };
}

/** For a task's page and its receipt. */
export function showProof(tx: Tx, revision: Revision): ProofView | null {
  const run = listHeadRuns(tx, revision).findLast((each) => !each.is_superseded);
  const { proof } = readEvidence(tx, revision);
  const tests = (run ?? (proof && findHeadRun(tx, proof.check, revision)))?.tests;
  if (!tests) return null;
  const { to_prove: _parts, compared_with: _base, ...summary } = tests;
  return {
    tests: summary,
    old_tests: proof?.old_tests ?? null,
    new_tests: proof?.new_tests ?? null,
  };
}
