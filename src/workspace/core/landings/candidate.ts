import { type BuildResult, landingBranch } from "../../../contract/jobs/index.ts";
import { assertFound, listed, record, type Tx } from "../../kernel/index.ts";
import { cancelJobs, type Needs, needsOf, runJob } from "../machines/index.ts";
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
import { stepAside } from "./refusals.ts";
import { type Landing, landings, lineId, moveLanding, ownerOf, updateLine } from "./store.ts";

export function tasksAboard(tx: Tx, landing: Landing): Task[] {
  return landing.passengers.map(({ task }) => getTask(tx, task));
}

export function firstAboard(tx: Tx, landing: Landing): Task {
  return getTask(tx, assertFound(landing.passengers[0], "a passenger").task);
}

export function mergeNeeds(tx: Tx, landing: Landing): Needs {
  return needsOf(getProject(tx, landing.project), ["merge"], firstAboard(tx, landing).machine);
}

export function candidateOf(landing: Landing): { sha: string; tree: string; branch: string } {
  const { sha, tree } = assertFound(landing.build?.steps.at(-1), "a built candidate");
  return { sha, tree, branch: landingBranch(landing.id) };
}

/** For a landing that never reached `committing`, or that a host has fenced. */
export function voidLanding(
  tx: Tx,
  landing: Landing,
  reason: string,
  isQuiet: boolean = false,
): void {
  cancelJobs(tx, ownerOf(landing));
  moveLanding(tx, landing, "void", { reason });
  const train = tasksAboard(tx, landing);
  const text = `The landing of ${listed(train.map(({ name }) => name))} is void. ${reason}`;
  if (!isQuiet)
    record(tx, "landing_void", text, { task: train.length === 1 ? train[0]?.id : null });
  for (const task of train) tx.touch("task", task.id);
  tx.touch("line", lineId(landing));

  tx.touch("remote", landing.project);
}

/** Runs a stage only if every passenger is still as it boarded. Otherwise the landing is void. */
export function whileReady(stage: (tx: Tx, landing: Landing) => unknown) {
  return (tx: Tx, landing: Landing): unknown => {
    const gone = tasksAboard(tx, landing).filter(
      (task, index) =>
        task.state !== "landing" ||
        task.base !== landing.base ||
        task.published !== landing.passengers[index]?.head.sha,
    );
    if (gone.length === 0) return stage(tx, landing);
    return voidLanding(tx, landing, `${listed(gone.map(({ name }) => name))} is no longer ready.`);
  };
}

export function discard(tx: Tx, landing: Landing): void {
  if (landing.is_discarded) return;
  const result = runJob(tx, {
    owner: ownerOf(landing),
    kind: "discard",
    key: landing.id,
    needs: mergeNeeds(tx, landing),
    spec: () => ({ repository: repositoryFor(tx, firstAboard(tx, landing)), landing: landing.id }),
  });
  if (result) landings.update(tx, landing, { is_discarded: true });
}

export function build(tx: Tx, landing: Landing): void {
  const { id, base, method, passengers } = landing;
  const first = firstAboard(tx, landing);
  const result = runJob(tx, {
    owner: ownerOf(landing),
    kind: "build",
    key: id,
    needs: mergeNeeds(tx, landing),
    spec: () => ({
      repository: repositoryFor(tx, first),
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
    requestRefresh(tx, first, "merge");
    return;
  }
  const aboard = passengers.filter(({ task }) => steps.some((step) => step.task === task));
  tx.touch("remote", landing.project);
  moveLanding(tx, landing, "testing", {
    passengers: aboard,
    build: { base_sha, base_tree, steps },
  });
}

/** The remote may object to one task's files, so a train is halved until that task is alone. */
function blameRefusal(tx: Tx, landing: Landing, aboard: string[], reason: string): void {
  const [only] = aboard.length === 1 ? aboard : [];
  updateLine(tx, landing, { suspects: only === undefined ? aboard : [] });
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
