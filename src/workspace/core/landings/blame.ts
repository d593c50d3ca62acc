import { assertFound, type Tx } from "../../kernel/index.ts";
import { addEvidence } from "../gates/index.ts";
import {
  checkBase,
  checkFor,
  type Failure,
  lookAgain,
  markRed,
  readBase,
} from "../remote/index.ts";
import { getTask, moveTask, type Task } from "../tasks/index.ts";
import { findRevision } from "../work/index.ts";
import { mendsBase } from "./boarding.ts";
import { firstAboard, tasksAboard, voidLanding, withdraw } from "./candidate.ts";
import { listOthers } from "./overtaking.ts";
import { buildOf, type Landing, lineId, readLine, updateLine } from "./store.ts";

/**
 * The base is ruled out first. A task is then blamed once it is sure to fail alone. Says whether the
 * base's own check is still awaited.
 */
export function assignBlame(tx: Tx, landing: Landing, failure: Failure): boolean {
  const first = firstAboard(tx, landing);
  const { base_sha, base_tree } = buildOf(landing);
  const check = checkFor(tx, first);
  const ofBase = check && checkBase(tx, check, { sha: base_sha, branch: landing.base }, base_tree);
  if (check && !ofBase) return true;

  const base = readBase(tx, landing.project, landing.base);
  const isAlone = landing.passengers.length === 1;
  const culprit = isAlone ? first : findRacer(tx, landing, failure);
  const isBaseRed = Boolean(ofBase?.failure) || base.red?.sha === base_sha;
  if (isBaseRed && !(isAlone && mendsBase(tx, first, base_sha))) {
    // One that was overtaken speaks of a commit that the base has left behind.
    if (landing.standing === "overtaken") {
      withdraw(tx, landing);
      return false;
    }
    if (ofBase?.failure) markRed(tx, base, { ...ofBase.failure, sha: base_sha, source: "check" });
    // It may have been mended while its check ran, and the watch tells of each move only once.
    lookAgain(tx, landing.project);
    updateLine(tx, landing, { suspects: [], accused: [] });
    for (const other of listOthers(tx, landing)) withdraw(tx, other);
    voidLanding(tx, landing, `${landing.base} itself is red, so no task is blamed.`);
  } else if (culprit && !failure.is_doubted) {
    const revision = assertFound(findRevision(tx, culprit), "a passenger's revision");
    const reason = `It passes alone, but not together with the newest ${landing.base}. ${failure.reason}`;
    addEvidence(tx, revision, { candidate: { ...failure, reason } });
    forgetSuspicion(tx, landing, [culprit.id]);
    voidLanding(tx, landing, failure.reason);
    moveTask(tx, culprit, "gating");
  }
  return false;
}

/** Once one of some suspects has been dealt with, nothing is known against the others. */
export function forgetSuspicion(tx: Tx, landing: Landing, tasks: readonly string[]): void {
  const { suspects, accused } = readLine(tx, lineId(landing));
  updateLine(tx, landing, {
    suspects: suspects.some((id) => tasks.includes(id)) ? [] : suspects,
    accused: accused.filter((id) => !tasks.includes(id)),
  });
}

/** Shorter trains would not find a test that fails only at times, but the change that wrote it is known. */
function findRacer(tx: Tx, landing: Landing, { racy_files = [] }: Failure): Task | undefined {
  return tasksAboard(tx, landing).find((task) =>
    findRevision(tx, task)?.facts.files.some(({ path }) => racy_files.includes(path)),
  );
}

/** The one task whose files a failure concerns more than any other's. */
export function findLikeliest(
  tx: Tx,
  suspects: readonly string[],
  { log, concerned = [] }: Failure,
): string | undefined {
  const weigh = (id: string) => {
    const paths = findRevision(tx, getTask(tx, id))?.facts.files.map(({ path }) => path) ?? [];
    return (
      2 * Number(paths.some((path) => concerned.includes(path))) +
      Number(paths.some((path) => log.includes(path)))
    );
  };
  const [first, second] = suspects
    .map((id) => ({ id, weight: weigh(id) }))
    .sort((a, b) => b.weight - a.weight);
  return first && first.weight > (second?.weight ?? 0) ? first.id : undefined;
}
