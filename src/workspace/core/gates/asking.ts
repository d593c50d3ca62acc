import type { GateName } from "../../../contract/views/tasks.ts";
import { plural, short } from "../../../contract/words.ts";
import { clip, findPerson, paragraphs, record, type Tx } from "../../kernel/index.ts";
import {
  type Ask,
  findAsk,
  findTaskAsk,
  keyToAskAgain,
  listTaskAsks,
  type Question,
  raiseAsk,
  rewriteAsk,
  withdrawAsk,
} from "../asks/index.ts";
import { findTechLead } from "../sessions/index.ts";
import { isSubmitted, type Task } from "../tasks/index.ts";
import {
  findRevision,
  flawQuestion,
  needsSecondPerson,
  publicText,
  summaryOf,
} from "../work/index.ts";
import { caseOf, gatesWith, isPermitted, whyOff } from "./judge.ts";
import { describeTrigger, type Guard } from "./loop-guard.ts";
import { addEvidence, changeOf, readEvidence } from "./store.ts";
import type { Case, Verdicts } from "./verdict.ts";

/** A reply starts a new turn, after which the same commit may need the same question. */
function keyOf({ task, revision }: Case, about: string): string {
  return `${about}:${task.id}:${revision.judged_as}:${task.turn?.id}`;
}

function describeChange({ revision: { facts, sha } }: Case): string {
  return `${short(sha)}: ${plural(facts.files.length, "file")}, +${facts.lines_added} −${facts.lines_removed}.`;
}

function describeTests({ proof }: Verdicts): string {
  return proof.verdict === "pass" ? proof.reason : "";
}

/** An agent's words must not pass for Sluice's own. */
function quoted(text: string): string {
  return text.replace(/^/gm, "│ ");
}

/** An ask is about one change. Another gets a new ask, so no answer reaches what nobody saw. */
function follow(tx: Tx, judged: Case, open: Ask | undefined, standing: Question): void {
  // An approval can be taken back, or lapse with a retarget, and its question then stands again.
  const question = { ...standing, key: keyToAskAgain(tx, standing.key) };
  const asked = open && findRevision(tx, judged.task, open.sha);
  const isSameChange = asked?.judged_as === judged.revision.judged_as;
  const isSameQuestion =
    open?.key === question.key || open?.waives.join() === question.waives?.join();
  const existing = findAsk(tx, question.key);
  if (open && isSameChange && isSameQuestion && (!existing || existing.id === open.id)) {
    rewriteAsk(tx, open, question);
    return;
  }
  withdrawAsk(tx, open);
  raiseAsk(tx, question);
}

export function askAboutEscalatedGates(tx: Tx, judged: Case, verdicts: Verdicts): void {
  const { task, revision } = judged;
  const open = findTaskAsk(tx, judged.task.id, "gate");
  const waives = gatesWith(verdicts, "escalate");
  if (waives.length === 0) return withdrawAsk(tx, open);
  if (!open && gatesWith(verdicts, "wait", "fail").some((gate) => gate !== "stack")) return;

  follow(tx, judged, open, {
    key: keyOf(judged, `gate:${waives.join()}`),
    kind: "gate",
    task: task.id,
    sha: revision.sha,
    waives,
    title: `${task.name} needs your approval to merge (${waives.join(", ")})`,
    detail: paragraphs(
      waives.map((gate) => `${gate}: ${verdicts[gate].reason}`).join("\n"),
      [describeChange(judged), describeTests(verdicts)].join(" ").trim(),
      waives.includes("proof") && verdicts.proof.detail,
      "Approve to merge this commit, reply to send it back to its agent, or decline to drop it.",
    ),
  });
}

const CI_STATES = {
  pass: "passed",
  fail: "failed",
  wait: "running",
  escalate: "none",
  off: "none",
};

function advice(judged: Case, { ci, review }: Verdicts): string {
  const findings = review.verdict === "fail" ? `\n${clip(review.detail ?? "", 600)}` : "";
  const state = {
    pass: "passed",
    fail: "blocking findings",
    wait: "running",
    escalate: "no verdict",
    off: "off",
  };
  return clip(
    `On ${short(judged.revision.sha)}:\nCI: ${CI_STATES[ci.verdict]}\nReview: ${state[review.verdict]}${findings}`,
    800,
  );
}

export function askAboutLoop(tx: Tx, judged: Case, verdicts: Verdicts, guard: Guard): void {
  const { task, revision } = judged;
  const open = findTaskAsk(tx, judged.task.id, "gate");
  if (!open && verdicts.ci.verdict === "wait" && task.kind === "work") return;

  // The ask gets one review of its commit, as advice.
  if (!whyOff(judged, "review") && !readEvidence(tx, revision).wants_review) {
    addEvidence(tx, revision, { wants_review: true });
    tx.touch("task", task.id);
  }
  const others = gatesWith(verdicts, "escalate");
  const waives = [...new Set<GateName>([guard.gate, "review", "scope", ...others])];
  follow(tx, judged, open, {
    key: keyOf(
      judged,
      `loop:${others.filter((gate) => gate !== "review" && gate !== "scope").join()}`,
    ),
    kind: "gate",
    task: task.id,
    sha: revision.sha,
    waives,
    title: `${task.name} is stuck: ${describeTrigger(guard)}`,
    detail: paragraphs(
      guard.streak.map(({ sha, reason }) => `${short(sha)}: ${reason}`).join("\n"),
      others.map((gate) => `${gate}: ${verdicts[gate].reason}`).join("\n"),
      "Approve to merge this commit without review, scope or any other gate named above (red CI or a conflict still stops it), reply to let its agent try again, or decline to drop it.",
      advice(judged, verdicts),
    ),
  });
}

/** The loop guard keeps its agent from mending what the owner's approval could not waive. */
export function askAboutFirmFailures(
  tx: Tx,
  judged: Case,
  verdicts: Verdicts,
  isApproved: boolean,
): void {
  const { task, revision, flaws } = judged;
  const open = findTaskAsk(tx, task.id, "still_failing");
  const failed = gatesWith(verdicts, "fail");
  if (!isApproved || failed.length === 0 || flaws.length > 0) return withdrawAsk(tx, open);
  follow(tx, judged, open, {
    key: keyOf(judged, "still_failing"),
    kind: "still_failing",
    task: task.id,
    sha: revision.sha,
    waives: [],
    title: `${task.name} is approved, and cannot merge while it fails ${failed.join(" and ")}`,
    detail: paragraphs(
      failed.map((gate) => `${gate}: ${verdicts[gate].reason}`).join("\n"),
      "No approval waives that. Reply to let its agent try again, approve to run the gates again, or decline to drop it.",
    ),
  });
}

/** Every gate passes and nobody has said to merge. The Tech lead decides, where there is one. */
export function askToMerge(tx: Tx, judged: Case, verdicts: Verdicts): void {
  const { task, revision } = judged;
  if (task.kind !== "work") return;
  const open = findTaskAsk(tx, judged.task.id, "merge");
  const change = changeOf(revision);
  if (!readEvidence(tx, change).was_offered) addEvidence(tx, change, { was_offered: true });
  if (!open && findTechLead(tx) && !needsSecondPerson(tx, task)) {
    if (readEvidence(tx, revision).is_announced) return;
    addEvidence(tx, revision, { is_announced: true });
    const text = `${task.name} (${task.id}) passed every gate on ${short(revision.sha)}, and waits to be armed or signed off.`;
    record(tx, "gate_passed", text, { task: task.id });
    return;
  }
  const { title, body } = publicText(tx, task);
  const requester = findPerson(tx, task.requested_by);
  follow(tx, judged, open, {
    key: keyOf(judged, "merge"),
    kind: "merge",
    task: task.id,
    sha: revision.sha,
    title: `Merge ${task.name} into ${task.base}?`,
    detail: paragraphs(
      summaryOf(task) && `Its agent says:\n${quoted(summaryOf(task))}`,
      `Every gate passed on ${describeChange(judged)}\n${describeTests(verdicts)}`.trim(),
      requester && `${requester.name} asked for it.`,
      `It lands as:\n${quoted(clip(paragraphs(title, body), 1_000))}`,
      "Approve to merge this commit, reply to send it back to its agent, or decline to drop it.",
    ),
  });
}

/** Its change has passed, and has been put to whoever decides. It may be being checked again. */
export function awaitsApproval(tx: Tx, task: Task): boolean {
  const judged = isSubmitted(task) ? caseOf(tx, task) : undefined;
  if (!judged || isPermitted(tx, judged)) return false;
  const { was_offered } = readEvidence(tx, changeOf(judged.revision));
  return was_offered === true || findTaskAsk(tx, judged.task.id, "merge") !== undefined;
}

export function withdrawMergeAsk(tx: Tx, judged: Case): void {
  withdrawAsk(tx, findTaskAsk(tx, judged.task.id, "merge"));
}

/** Where no agent will be told of a commit's flaws, the owner is. */
export function askAboutFlaws(tx: Tx, { task, revision, flaws }: Case, isTripped: boolean): void {
  const [first] = flaws;
  const question =
    first && (task.session === null || isTripped)
      ? flawQuestion(task, flaws, `${task.id}:${revision.sha}:${first.id}`)
      : undefined;
  for (const ask of listTaskAsks(tx, task.id))
    if (ask.kind === "push" && ask.key !== question?.key) withdrawAsk(tx, ask);
  if (question) raiseAsk(tx, question);
}
