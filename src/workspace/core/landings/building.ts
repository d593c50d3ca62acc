import type { BuildResult } from "../../../contract/jobs/index.ts";
import { assertFound, record, type Tx } from "../../kernel/index.ts";
import { findJob, runJob } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { readBase, requestAudit } from "../remote/index.ts";
import { getTask, moveTask, type Task } from "../tasks/index.ts";
import {
  endRedundant,
  findRevision,
  recordBaseMove,
  repositoryFor,
  requestRefresh,
} from "../work/index.ts";
import { mustBeUpToDate } from "./boarding.ts";
import { firstAboard, mergeNeeds, voidLanding, withdraw } from "./candidate.ts";
import { listOthers, overtake } from "./overtaking.ts";
import { stepAside } from "./refusals.ts";
import {
  buildOf,
  idsAboard,
  type Landing,
  landings,
  lineId,
  listOpenLandings,
  moveLanding,
  ownerOf,
  readLine,
  updateLine,
} from "./store.ts";

export function build(tx: Tx, landing: Landing): void {
  const { id, base, method, passengers } = landing;
  const first = firstAboard(tx, landing);
  const isOvertaken = landing.standing === "overtaken";
  const dismiss = () => withdraw(tx, { ...landing, state: "testing" });
  const job = findJob(tx, ownerOf(landing), "build");
  // Only a builder at work is waited for. A build that failed might never succeed.
  if (isOvertaken && !job?.machine && !job?.result) return dismiss();
  const result = runJob(tx, {
    owner: ownerOf(landing),
    kind: "build",
    key: id,
    needs: mergeNeeds(tx, landing),
    spec: () => ({
      // Each passenger has its own author.
      repository: { ...repositoryFor(tx, first), author: undefined },
      landing: id,
      base,
      method,
      last_seen: readBase(tx, landing.project, base).last_seen,
      passengers: passengers.map((passenger) => {
        const task = getTask(tx, passenger.task);
        const { facts } = assertFound(findRevision(tx, task), "a passenger's revision");
        return { ...passenger, forks: [...task.forks], judged_from: facts.merge_base };
      }),
    }),
  });
  if (!result) return;

  if (result.is_rewritten) requestAudit(tx, landing.project);
  // It may have been built on a base that already has its own tasks, so it says nothing of them.
  if (isOvertaken) return dismiss();
  const isAboard = (task: string) => passengers.some((each) => each.task === task);
  for (const left of result.left_out)
    if (isAboard(left.task)) putOff(tx, getTask(tx, left.task), left, result.base_sha);
  const { base_sha, base_tree } = result;
  const steps = result.steps.filter(({ task }) => isAboard(task));
  if (steps.length === 0) return voidLanding(tx, landing, `Nothing in it merges into ${base}.`);

  if (result.refusal !== undefined)
    return blameRefusal(
      tx,
      landing,
      steps.map(({ task }) => task),
      result.refusal,
    );

  const facts = findRevision(tx, first)?.facts;
  if (
    facts &&
    facts.merge_base !== base_sha &&
    mustBeUpToDate(tx, getProject(tx, landing.project), first)
  ) {
    voidLanding(tx, landing, `Its branch must first be brought up to date with ${base}.`);
    // A forge that rebases by fast-forward would put that merge commit on the base.
    requestRefresh(tx, first, landing.method === "rebase" ? undefined : "merge");
    return;
  }
  const aboard = passengers.filter(({ task }) => steps.some((step) => step.task === task));
  const skipped = idsAboard(landing).filter((task) => !steps.some((step) => step.task === task));
  tx.touch("remote", landing.project);
  compareWithOthers(
    tx,
    moveLanding(tx, landing, "testing", {
      passengers: aboard,
      skipped,
      build: { base_sha, base_tree, steps },
    }),
  );
}

/** A new candidate shows where the base is now, and may turn out the same as another. */
function compareWithOthers(tx: Tx, landing: Landing): void {
  const others = listOpenLandings(tx, landing).filter(
    ({ seq, state, standing }) =>
      seq !== landing.seq && state === "testing" && standing !== "overtaken",
  );
  const [same, stale] = [true, false].map((wanted) =>
    others.filter((other) => (buildOf(other).base_sha === buildOf(landing).base_sha) === wanted),
  );
  overtake(tx, stale ?? []);
  const twin = same?.find((other) => String(idsAboard(other)) === String(idsAboard(landing)));
  if (!twin) return;
  landings.update(tx, twin, { skipped: [...new Set([...twin.skipped, ...landing.skipped])] });
  withdraw(tx, landing);
}

/** The remote may object to one task's files, so a train is halved until that task is alone. */
function blameRefusal(tx: Tx, landing: Landing, aboard: string[], reason: string): void {
  const [only] = aboard.length === 1 ? aboard : [];
  const { suspects } = readLine(tx, lineId(landing));
  if (only !== undefined || suspects.length === 0 || aboard.length < suspects.length)
    updateLine(tx, landing, { suspects: only === undefined ? aboard : [] });
  // With the failure that chose it still at hand, the line would ask for this very train again.
  else
    for (const other of listOthers(tx, landing))
      if (other.failure && other.passengers.length > 1) withdraw(tx, other);
  voidLanding(tx, landing, reason);
  if (only !== undefined) stepAside(tx, getTask(tx, only), reason);
}

/** One that conflicts only with a task ahead of it stays ready, and meets that on the base next. */
function putOff(
  tx: Tx,
  task: Task,
  { cause, files }: BuildResult["left_out"][number],
  baseSha: string,
): void {
  const revision = findRevision(tx, task);
  if (cause === "empty") {
    endRedundant(tx, task);
  } else if (cause === "changed") {
    record(
      tx,
      "task_rebased",
      `On today's ${task.base}, ${task.name} is not the change that was judged, so it is judged again.`,
      { task: task.id },
    );
    requestRefresh(tx, task);
  } else if (cause !== "train_conflict" && revision) {
    const is_adrift = cause === "adrift";
    const conflicts = is_adrift || files.length > 0 ? files : ["its changes"];
    recordBaseMove(tx, revision, { base_sha: baseSha, conflicts, is_adrift });
    moveTask(tx, task, "gating");
  }
}
