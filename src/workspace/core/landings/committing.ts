import { backoffMs } from "../../../contract/backoff.ts";
import type { LandResult } from "../../../contract/jobs/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { assertFound, isStuck, lengthen, listed, schedule, type Tx } from "../../kernel/index.ts";
import { type Ask, findAsk, raiseAsk, withdrawAsk } from "../asks/index.ts";
import { addToNight, mergesLeft } from "../bounds/index.ts";
import { isClearToLand } from "../gates/index.ts";
import { cancelJobs, jobHolds, runJob } from "../machines/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import {
  checkFor,
  findPass,
  lookAgain,
  markLanded,
  noteLandedAs,
  noteSeen,
  readBase,
} from "../remote/index.ts";
import { updateTask } from "../tasks/index.ts";
import { endTask, noteOutcome, repositoryFor } from "../work/index.ts";
import { candidateOf, firstAboard, mergeNeeds, tasksAboard, voidLanding } from "./candidate.ts";
import { carryOnAfter, listOthers, makeWayFor, overtake } from "./overtaking.ts";
import { writeReceipt } from "./receipt.ts";
import { stepAside } from "./refusals.ts";
import {
  buildOf,
  type Landing,
  landings,
  lineId,
  moveLanding,
  ownerOf,
  readLine,
  streakOf,
  updateLine,
} from "./store.ts";

/** How long a merge may go unanswered before the owner is told. */
const DOUBT_MS = 15 * MINUTE_MS;
const REREAD_RULES =
  "See what the pull request waits for on the forge. If the branch's rules have changed, `sluice init` reads them again.";

/** The point of no return: the gates and holds are read again in the transaction that commits. */
export function commit(tx: Tx, landing: Landing, checks: readonly string[]): void {
  const train = tasksAboard(tx, landing);
  const held = train.filter((task) => !isClearToLand(tx, task));
  if (held.length > 0 || train.length > mergesLeft(tx)) {
    const who = held.length > 0 ? listed(held.map(({ name }) => name)) : "The whole train";
    return voidLanding(tx, landing, `${who} may no longer land.`);
  }
  // A check may still be under way that is no longer needed.
  cancelJobs(tx, ownerOf(landing));
  for (const task of train) updateTask(tx, task, { is_committing: true });
  makeWayFor(tx, landing);
  moveLanding(tx, landing, "committing", { checks });
  tx.touch("landing", ownerOf(landing).id);
}

function doubtKey(landing: Landing): string {
  return `landing:${landing.id}`;
}

/** Stays here until a host has seen what the remote did. Nothing is ever guessed. */
export function swap(tx: Tx, landing: Landing): void {
  const { id, base, method, is_cancelled } = landing;
  const { base_sha, steps } = buildOf(landing);
  const passengers = landing.passengers.map((passenger) => {
    const { sha, tree } = assertFound(
      steps.find(({ task }) => task === passenger.task),
      "a passenger's step",
    );
    return { ...passenger, sha, tree };
  });
  const result = runJob(tx, {
    owner: ownerOf(landing),
    kind: "land",
    key: `${id} ${is_cancelled}`,
    needs: mergeNeeds(tx, landing),
    spec: () => ({
      repository: repositoryFor(tx, firstAboard(tx, landing)),
      landing: id,
      base,
      base_sha,
      method,
      passengers,
      heeds_checks: policyOf(getProject(tx, landing.project)).tier !== "fast",
      cancel: is_cancelled,
    }),
  });
  if (result) return settleLanding(tx, landing, result);

  const doubtAt = landing.changed_at + DOUBT_MS;
  if (tx.now < doubtAt) return schedule(tx, "landing", ownerOf(landing).id, doubtAt);
  const causes = jobHolds(tx, ownerOf(landing)).map(({ reason }) => reason);
  raiseAsk(tx, {
    key: doubtKey(landing),
    kind: "landing",
    subject: String(landing.seq),
    project: landing.project,
    title: `No answer on the merge of ${listed(tasksAboard(tx, landing).map(({ name }) => name))} into ${base}`,
    detail: [
      ...causes,
      "Sluice cannot tell whether it happened, and keeps trying. Approve to cancel it at the remote as soon as a host can; if it did merge, that is recorded.",
    ].join("\n"),
  });
}

function settleLanding(tx: Tx, landing: Landing, result: LandResult): void {
  withdrawAsk(tx, findAsk(tx, doubtKey(landing)));
  let before = buildOf(landing).base_sha;
  for (const task of tasksAboard(tx, landing)) {
    const merged_sha = result.merged.find((each) => each.task === task.id)?.sha;
    if (merged_sha === undefined) {
      updateTask(tx, task, { is_committing: false });
      if (task.session !== null) tx.touch("session", task.session);
      continue;
    }
    const receipt = writeReceipt(tx, landing, task, merged_sha, before);
    noteOutcome(tx, task, { receipt });
    endTask(tx, task, "merged", null, { merged_sha });
    addToNight(tx, 1);
    before = merged_sha;
  }

  if (result.merged.length > 0)
    noteSeen(tx, landing.project, { branch: landing.base, sha: before });
  const reason = result.reason ?? `${landing.base} moved first.`;
  if (result.state === "landed") return land(tx, landing, before);
  const { blocked } = readLine(tx, lineId(landing));
  overtake(tx, listOthers(tx, landing));
  voidLanding(tx, landing, reason, result.state === "blocked" && blocked?.reason === reason);
  lookAgain(tx, landing.project);
  if (result.state === "mismatch") halt(tx, landing, reason);

  const streak = lengthen(tx, blocked && streakOf(blocked));
  const refused = tasksAboard(tx, landing).find(({ id }) => id === result.refused?.task);
  if (refused && (result.refused?.is_final || isStuck(streak))) {
    stepAside(tx, refused, result.refused?.is_final ? reason : `${reason}\n${REREAD_RULES}`);
    return updateLine(tx, landing, { blocked: null });
  }

  // Even a plain refusal backs off when it repeats, or a head that moved unseen would spin the line.
  const { count: tries, since } = streak;
  const isFirstRace = result.state === "void" && tries <= 2;
  const waitMs = isFirstRace ? 0 : backoffMs(tries, { firstMs: 2 * SECOND_MS });
  updateLine(tx, landing, {
    blocked: { reason, tries, since, retry_at: tx.now + waitMs },
  });
}

function land(tx: Tx, landing: Landing, tip: string): void {
  // The check may have been changed since it ran, and the new one has passed nothing.
  const check = checkFor(tx, firstAboard(tx, landing));
  const pass =
    check && findPass(tx, check.id, candidateOf(landing).tree, buildOf(landing).base_sha);
  // A check that reads the base must run again, and on commits that descend from the new one.
  if (pass?.read_base) overtake(tx, listOthers(tx, landing));
  else carryOnAfter(tx, landing, tip);
  moveLanding(tx, landing, "landed");
  updateLine(tx, landing, { blocked: null });
  noteLandedAs(tx, pass, tip);
  markLanded(tx, readBase(tx, landing.project, landing.base));
  for (const { task } of landing.passengers) tx.touch("task", task);
  tx.touch("line", lineId(landing));
}

function halt(tx: Tx, landing: Landing, reason: string): void {
  const ask = raiseAsk(tx, {
    key: `mismatch:${landing.id}`,
    kind: "mismatch",
    subject: String(landing.seq),
    project: landing.project,
    title: `${landing.base} now holds a tree that was not tested`,
    detail: `${reason}\nSomething else reached ${landing.base} during the merge. Nothing more lands on it until you have looked, and answered.`,
  });
  updateLine(tx, landing, { halted_by: ask.id });
}

function landingOf(tx: Tx, { subject }: Ask): Landing {
  return assertFound(landings.get(tx, Number(subject)), "the landing that was asked about");
}

export function answerDoubtAsk(tx: Tx, ask: Ask): void {
  if (ask.answer !== "approve") return;
  const landing = landings.update(tx, landingOf(tx, ask), { is_cancelled: true });
  tx.touch("landing", ownerOf(landing).id);
}

export function answerMismatchAsk(tx: Tx, ask: Ask): void {
  const landing = landingOf(tx, ask);
  updateLine(tx, landing, { halted_by: null, blocked: null });
  tx.touch("line", lineId(landing));
}
