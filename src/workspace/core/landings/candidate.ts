import { landingBranch } from "../../../contract/jobs/index.ts";
import { assertFound, listed, record, type Tx } from "../../kernel/index.ts";
import { cancelJobs, type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { getTask, type Task } from "../tasks/index.ts";
import { repositoryFor } from "../work/index.ts";
import {
  buildOf,
  type Landing,
  landings,
  lineId,
  listOpenLandings,
  moveLanding,
  ownerOf,
} from "./store.ts";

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
  const { sha, tree } = assertFound(buildOf(landing).steps.at(-1), "a candidate's last step");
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
    record(tx, "landing_void", text, {
      task: train.length === 1 ? train[0]?.id : null,
      project: landing.project,
    });
  for (const task of train) tx.touch("task", task.id);
  tx.touch("landing", ownerOf(landing).id);
  tx.touch("line", lineId(landing));
  tx.touch("remote", landing.project);
}

/** For a candidate that is no longer of use. It is kept in the history only if it failed. */
export function withdraw(tx: Tx, landing: Landing): void {
  // Its builder would publish a branch after that was discarded.
  if (landing.state === "building")
    return void landings.update(tx, landing, { standing: "overtaken" });
  cancelJobs(tx, ownerOf(landing));
  moveLanding(tx, landing, "void", { reason: landing.failure?.reason ?? null });
  tx.touch("landing", ownerOf(landing).id);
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
    if (gone.length === 0 || (landing.state === "building" && landing.standing === "overtaken"))
      return stage(tx, landing);
    if (listOpenLandings(tx, landing).length > 1 || landing.failure) return withdraw(tx, landing);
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
  if (!result) return;
  if (landing.reason === null) landings.delete(tx, landing);
  else landings.update(tx, landing, { is_discarded: true });
}
