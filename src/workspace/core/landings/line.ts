// The steps of a line: the tasks that are ready for one base, and the candidates made of them.
import { assertFound, isStuck, schedule, type Tx } from "../../kernel/index.ts";
import { mergesLeft } from "../bounds/index.ts";
import { cancelJob } from "../machines/index.ts";
import { type Failure, findLastMachine } from "../remote/index.ts";
import { getTask } from "../tasks/index.ts";
import { assignBlame, findLikeliest, forgetSuspicion } from "./blame.ts";
import { board, describeReady } from "./boarding.ts";
import { candidateOf, firstAboard, whileReady, withdraw } from "./candidate.ts";
import { checkLengthOf, isEnding, listRoomFor, widthOf } from "./capacity.ts";
import { commit } from "./committing.ts";
import { makeWayFor } from "./overtaking.ts";
import { type Candidate, type LinePlan, planLine } from "./plan.ts";
import {
  idsAboard,
  type Landing,
  type Line,
  landings,
  lineId,
  listOpenLandings,
  ownerOf,
  readLine,
  streakOf,
  updateLine,
} from "./store.ts";
import { collectTests, isFailureOutdated, startTest } from "./testing.ts";

const isTesting = ({ state }: Landing) => state === "testing";
const isCommitting = ({ state }: Landing) => state === "committing";
const shortestFirst = (a: Landing, b: Landing) => a.passengers.length - b.passengers.length;

export function dropUnready(tx: Tx, line: Line): void {
  for (const landing of listOpenLandings(tx, line))
    if (!isCommitting(landing)) whileReady(() => undefined)(tx, landing);
}

/** Takes in the results of its candidates. The longest that has passed lands. */
export function landPassed(tx: Tx, line: Line): void {
  const open = listOpenLandings(tx, line);
  const passed = open
    .filter(isTesting)
    .sort(shortestFirst)
    .flatMap((landing) => {
      const checks = collectTests(tx, landing);
      return checks
        ? [{ landing: assertFound(landings.get(tx, landing.seq), "a landing"), checks }]
        : [];
    });
  for (const { landing } of passed) {
    const { suspects } = readLine(tx, lineId(line));
    const aboard = idsAboard(landing);
    if (
      suspects.every((id) => aboard.includes(id)) ||
      (aboard.length === 1 && line.accused.includes(aboard[0] ?? ""))
    )
      forgetSuspicion(tx, landing, aboard);
    if (landing.standing === "overtaken") withdraw(tx, landing);
  }
  const winner = passed.findLast(({ landing }) => landing.standing !== "overtaken");
  if (!winner || open.some(isCommitting)) return;

  const { landing, checks } = winner;
  // A forge makes the commits itself. A push needs ones that descend from the base.
  if (landing.standing === "current" || firstAboard(tx, landing).pull !== null)
    return commit(tx, landing, checks);
  makeWayFor(tx, landing);
  withdraw(tx, landing);
  board(tx, line, idsAboard(landing), false);
}

/** Blames whom the failures allow, and then keeps the candidates under test that `planLine` wants. */
export function advanceLine(tx: Tx, id: string): void {
  const line = readLine(tx, id);
  // It is in trouble only while a task waits on it.
  if (line.blocked && isStuck(streakOf(line.blocked))) tx.touch("stuck");
  const open = listOpenLandings(tx, line);
  // A candidate that was built now could be on either side of that move of the base.
  if (open.some(isCommitting)) return;

  const failed = open.filter(({ failure }) => failure !== null).sort(shortestFirst);
  for (const landing of failed) if (isFailureOutdated(tx, landing)) withdraw(tx, landing);
  const awaitsBase = failed
    .map(
      (landing) =>
        isStillOpen(tx, landing) && landing.failure && assignBlame(tx, landing, landing.failure),
    )
    .includes(true);
  // A landing that ends touches its line again.
  if (listOpenLandings(tx, line).length < open.length || line.halted_by !== null) return;
  if (line.blocked && line.blocked.retry_at > tx.now)
    return schedule(tx, "line", id, line.blocked.retry_at);

  const ready = describeReady(tx, line);
  const width = ready[0] ? widthOf(tx, getTask(tx, ready[0].id), open) : 1;
  const evidence = failed.find(({ passengers }) => passengers.length > 1)?.failure ?? undefined;
  const plan = planLine({
    ...line,
    ready,
    candidates: open
      .filter((each) => isTesting(each) || each.standing !== "overtaken")
      .map((each) => asCandidate(tx, each)),
    allowance: mergesLeft(tx),
    // Until the base is known to be sound, only spare room is spent on looking elsewhere.
    width: awaitsBase && width === 1 ? 0 : width,
    likeliest: (suspects) => evidence && findLikeliest(tx, suspects, evidence),
  });
  updateLine(tx, line, { suspects: plan.suspects, accused: plan.accused });
  carryOut(tx, line, plan, { isWide: width > 1, evidence });
}

function isStillOpen(tx: Tx, { seq }: Landing): boolean {
  return landings.get(tx, seq)?.state === "testing";
}

type Open = Candidate & { readonly landing: Landing };

function asCandidate(tx: Tx, landing: Landing): Open {
  const { failure, skipped } = landing;
  const pending = isTesting(landing) ? "testing" : "building";
  const state = failure ? (failure.is_doubted ? "doubted" : "failed") : pending;
  return { landing, tasks: idsAboard(landing), skipped, state, isEnding: isEnding(tx, landing) };
}

function carryOut(
  tx: Tx,
  line: Line,
  { wanted }: LinePlan<Open>,
  { isWide, evidence }: { isWide: boolean; evidence?: Failure },
): void {
  for (const landing of listOpenLandings(tx, line)) {
    if (wanted.some((each) => "open" in each && each.open.landing.seq === landing.seq)) continue;
    // A failure stays as evidence, for as long as its tasks are ready.
    if (landing.failure) cancelJob(tx, ownerOf(landing), "check");
    else withdraw(tx, landing);
  }
  for (const [index, each] of wanted.entries()) {
    if ("tasks" in each) board(tx, line, each.tasks, index === 0);
    else if (isTesting(each.open.landing)) {
      const { landing } = each.open;
      const task = firstAboard(tx, landing);
      const isConfirming = landing.failure !== null;
      startTest(tx, landing, {
        is_spare: index > 0,
        is_hasty: isWide && !isConfirming,
        first: isConfirming ? [] : [...(evidence?.tests ?? [])],
        first_ms: (checkLengthOf(tx, task) ?? 0) / 2,
        machine: isConfirming
          ? findLastMachine(tx, candidateOf(landing).tree)
          : (listRoomFor(tx, task)[0]?.machine ?? null),
      });
    }
  }
}
