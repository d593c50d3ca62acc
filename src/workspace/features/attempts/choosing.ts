import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import { listTaskAsks } from "../../core/asks/index.ts";
import {
  briefOf,
  caseOf,
  forgetReviews,
  listPermits,
  type ReviewRequest,
  runReview,
} from "../../core/gates/index.ts";
import { getProject, policyOf } from "../../core/projects/index.ts";
import { isOpen, isSubmitted, type Task } from "../../core/tasks/index.ts";
import {
  addEdge,
  armedBy,
  describeTask,
  endTask,
  findRevision,
  listDependants,
  releaseSlot,
  removeEdge,
  waitsFor,
  withdrawNeedlessAsk,
} from "../../core/work/index.ts";
import {
  assertFound,
  findHold,
  holdSaying,
  paragraphs,
  record,
  type Tx,
  untrusted,
  wrongState,
} from "../../kernel/index.ts";
import { attempts, type Entrant, listEntrants } from "./store.ts";

const CHOICE = "choice ";

/** It is one of several attempts, and may not land as things stand. */
export function isUnchosen(tx: Tx, task: string): boolean {
  return attempts.get(tx, task)?.chosen_for === null;
}

export function attemptHold(tx: Tx, task: Task): Hold | undefined {
  if (!isUnchosen(tx, task.id)) return undefined;
  const chosen = listEntrants(tx, task).find(({ chosen_for }) => chosen_for !== null);
  return holdSaying(
    "attempts",
    chosen
      ? phrase`It merges only if it is chosen in place of ${chosen.of.name}, with \`choose_attempt\`.`
      : phrase`It merges only if it is chosen. Approving it drops the other attempts.`,
  );
}

/** Nothing can take the place of an attempt that has merged, or may be merging this instant. */
export function refuseIfDecided(tx: Tx, task: Task): void {
  const winner = listEntrants(tx, task).find(
    ({ of }) => of.id !== task.id && (of.state === "merged" || of.is_committing),
  );
  if (winner)
    throw wrongState(
      `Another attempt at it, ${winner.of.name}, ${winner.of.is_committing ? "is merging" : "has merged"}. Start a new task.`,
    );
}

export function choose(tx: Tx, task: Task, reason: string): void {
  const others = listEntrants(tx, task).filter(({ of }) => of.id !== task.id);
  for (const other of others) attempts.update(tx, other, { chosen_for: null });
  attempts.update(tx, { task: task.id }, { chosen_for: reason });
  record(tx, "task_changed", `${task.name} is the chosen attempt. ${reason}`, { task: task.id });
  forgetReviews(tx, task, CHOICE, ({ state }) => state === "running");
  tx.touch("task", task.id);
  for (const { of: loser } of others) {
    // Whoever waited for that work now waits for the attempt that will bring it.
    for (const edge of listDependants(tx, loser.id)) {
      // The chosen one waits for this task in turn, so the owner is asked about its lost need.
      if (edge.task !== task.id && waitsFor(tx, task.id, edge.task)) continue;
      removeEdge(tx, edge);
      if (!others.some((each) => each.task === edge.task) && edge.task !== task.id)
        addEdge(tx, { ...edge, needs: task.id });
    }
    withdrawNeedlessAsk(tx, loser.id);
    if (isOpen(loser)) endTask(tx, loser, "dropped", `Another attempt was chosen: ${task.name}.`);
  }
}

/** One that has merged, even by hand, ends any that came back. One that ends unmerged leaves the choice open again. */
export function noteAttemptEnd(tx: Tx, task: Task): void {
  const own = attempts.get(tx, task.id);
  if (!own) return;
  if (task.state !== "merged") attempts.update(tx, own, { chosen_for: null });
  else if (
    listEntrants(tx, task).some(({ of }) => isOpen(of)) &&
    !listEntrants(tx, task).some(({ of }) => of.is_committing)
  )
    choose(tx, task, own.chosen_for ?? "It was merged outside the gates.");
}

/** Any attempt's change may be the last that the choice waited for, so each looks at them all. */
export function reconcileAttempts(tx: Tx, task: Task): void {
  const entrants = listEntrants(tx, task);
  makeRoomForRivals(tx, entrants);
  if (
    entrants.length === 0 ||
    entrants.some(({ of, chosen_for }) => chosen_for !== null || of.state === "merged")
  )
    return;
  const open = entrants.filter(({ of }) => isOpen(of));
  for (const { of } of open) {
    const revision = findRevision(tx, of);
    const approval = revision && listPermits(tx, of, revision)[0];
    if (approval) return choose(tx, of, `Its merge was approved by ${approval.by}.`);
  }

  const armed = open.filter(({ of }) => armedBy(tx, of) !== null);
  const passing = armed.filter(({ of }) => hasPassed(tx, of));
  const isSettled = armed.every((each) => passing.includes(each) || awaitsPerson(tx, each.of));
  const name =
    CHOICE + passing.map(({ of }) => findRevision(tx, of)?.judged_as.slice(0, 12)).join();
  for (const { of } of open) forgetReviews(tx, of, CHOICE, (review) => review.name !== name);
  const [first, second] = passing;
  if (!first || !isSettled) return;
  if (!second) return choose(tx, first.of, "It is the only armed attempt that passes its gates.");

  const { review: isReviewed, tier } = policyOf(getProject(tx, task.project));
  const review =
    isReviewed && tier !== "fast"
      ? runReview(tx, first.of, comparison(tx, name, first, passing))
      : undefined;
  if (review?.state === "running") return;
  const preferred = passing.find(({ number }) => number === review?.choice?.attempt);
  if (preferred) return choose(tx, preferred.of, `A reviewer chose it: ${review?.choice?.reason}`);
  const [smallest = first] = passing.toSorted((a, b) => linesOf(tx, a) - linesOf(tx, b));
  choose(
    tx,
    smallest.of,
    `${review ? "The reviewer made no choice. " : ""}It is the smallest change that passes its gates.`,
  );
}

/** Under a running limit, one that waits for the choice would keep a queued one from ever starting. */
function makeRoomForRivals(tx: Tx, entrants: readonly Entrant[]): void {
  if (!entrants.some(({ of }) => of.state === "queued")) return;
  for (const { of, chosen_for } of entrants)
    if (chosen_for === null && hasPassed(tx, of)) releaseSlot(tx, of);
}

/** Such an attempt would keep the others waiting all night. */
function awaitsPerson(tx: Tx, task: Task): boolean {
  if (listTaskAsks(tx, task.id).length > 0) return true;
  return findHold(describeTask(tx, task).holds, "paused", "stopped") !== undefined;
}

function hasPassed(tx: Tx, task: Task): boolean {
  const judged = isSubmitted(task) && task.refresh === null ? caseOf(tx, task) : undefined;
  const verdicts = judged?.revision.verdicts ?? [];
  return (
    verdicts.length > 0 && verdicts.every(({ verdict }) => verdict === "pass" || verdict === "off")
  );
}

function linesOf(tx: Tx, { of }: Entrant): number {
  const facts = findRevision(tx, of)?.facts;
  return facts ? facts.lines_added + facts.lines_removed : 0;
}

function comparison(
  tx: Tx,
  name: string,
  first: Entrant,
  passing: readonly Entrant[],
): ReviewRequest {
  const revisionOf = ({ of }: Entrant) => assertFound(findRevision(tx, of), "a passing revision");
  const commitOf = (entrant: Entrant) => ({
    sha: revisionOf(entrant).sha,
    branch: entrant.of.branch,
  });
  const describe = (entrant: Entrant) => {
    const { sha, facts } = revisionOf(entrant);
    return `- Attempt ${entrant.number}: \`git diff ${facts.merge_base} ${sha}\``;
  };
  return {
    name,
    role: "review",
    commit: commitOf(first),
    others: passing.map(commitOf),
    prompt: () =>
      paragraphs(
        "Several agents tried this task, and each attempt below has passed its gates. Read them all, and choose the one that does the task best. Where they are as good, prefer the smaller.",
        untrusted("task", briefOf(tx, first.of)),
        passing.map(describe).join("\n"),
        'Call `submit_review` with the verdict `pass` and your `choice`, such as {"attempt": 2, "reason": "…"}. The owner reads the reason.',
      ),
  };
}
