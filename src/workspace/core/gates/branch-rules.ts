import { objectionOn } from "../../../contract/jobs/index.ts";
import { pullName } from "../../../contract/words.ts";
import { listed, type Tx } from "../../kernel/index.ts";
import { listTaskAsks } from "../asks/index.ts";
import { isOpen } from "../tasks/index.ts";
import { findStackParent } from "../work/index.ts";
import { type Case, fail, off, pass, underWay, type Verdict, wait } from "./verdict.ts";

export function mergeableVerdict({ task, revision }: Case): Verdict {
  const { is_adrift } = revision.facts;
  const conflicts = revision.conflicts ?? revision.facts.conflicts;
  if (conflicts.length === 0 && revision.conflicts === null && !is_adrift)
    return pass(`It merges into ${task.base}.`);
  if (revision.conflicts === null && task.kind === "work")
    return underWay(`It is being rebased on ${task.base}.`);
  const reason =
    is_adrift && conflicts.length === 0
      ? `It would bring back commits that were taken off ${task.base}. Rebase it.`
      : `It conflicts with ${task.base} in ${listed(conflicts)}.`;
  return fail(reason, { needsBase: true, isFirm: true });
}

export function blockedVerdict(tx: Tx, { task, pull }: Case): Verdict {
  const question = listTaskAsks(tx, task.id).find(
    ({ kind }) => kind !== "gate" && kind !== "merge",
  );
  if (question) return wait(`The owner has not answered: ${question.title}`);
  if (task.pull === null) return pass("Nothing is pending.");
  if (!pull) return wait("The forge has not been asked about its pull request yet.");

  const objection = objectionOn(pull);
  return objection === undefined ? pass("Nothing is pending.") : wait(objection);
}

export function stackVerdict(tx: Tx, { task }: Case): Verdict {
  const parent = findStackParent(tx, task);
  if (!parent) return off("It is not stacked.");
  if (isOpen(parent)) return wait(`Waiting for ${parent.name}, below it, to merge.`);
  if (task.base === parent.branch)
    return wait(`It is being moved off the branch of ${parent.name}.`);
  return pass(`${parent.name}, below it, is ${parent.state}.`);
}

export function baseVerdict({ task, pull }: Case): Verdict {
  if (task.pull === null) return off("It has no pull request to retarget.");
  if (!pull) return wait("The forge has not been asked about its pull request yet.");
  if (pull.base === task.base) return pass(`${pullName(pull)} targets ${task.base}.`);
  return fail(`${pullName(pull)} targets ${listed([pull.base])}, not ${task.base}.`);
}
