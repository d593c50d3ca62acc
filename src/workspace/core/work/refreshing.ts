import { assertFound, record, type Tx } from "../../kernel/index.ts";
import { withdrawTaskAsks } from "../asks/index.ts";
import { listFitting, type Needs, runJob } from "../machines/index.ts";
import { getProject, runsOnOf } from "../projects/index.ts";
import { baseOf, moveTask, subjectOf, type Task, updateTask } from "../tasks/index.ts";
import { endRedundant } from "./ending.ts";
import { followPush } from "./publishing.ts";
import { branchNeeds, repositoryFor } from "./repository.ts";
import { findRevision, recordPublished, revisions } from "./revisions.ts";

export function requestRefresh(
  tx: Tx,
  task: Task,
  method: "merge" | "rebase" = refreshMethod(task),
): Task {
  if (task.refresh !== null) return task;
  tx.touch("task", task.id);
  return moveTask(tx, task, "gating", { refresh: { method } });
}

/** Rebases the branch, or merges its base in. The review carries over if the change is the same. */
export function advanceRefresh(tx: Tx, task: Task): Task {
  const { refresh } = task;
  if (refresh === null) return task;

  const before = assertFound(findRevision(tx, task), "the revision being refreshed");
  const fitting = findFittingNeeds(tx, task);
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "refresh",
    key: `${before.sha} ${task.base}`,
    needs: fitting ?? branchNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      base: baseOf(task),
      head: { sha: before.sha, branch: task.branch },
      method: refresh.method,
      forks: [...task.forks],
      judged_from: before.facts.merge_base,
      is_unfit_machine: fitting === undefined,
    }),
  });
  if (!result) return task;

  const { outcome } = result;
  const done = updateTask(tx, task, { refresh: null });
  if (task.session !== null) tx.touch("session", task.session);
  const about = { task: task.id };
  switch (outcome.state) {
    case "branch_moved":
      return followPush(tx, done, outcome.sha);
    case "conflict":
      revisions.update(tx, before, { conflicts: outcome.files });
      record(
        tx,
        "task_rebased",
        `${task.name} conflicts with ${task.base}, so it was left as it was.`,
        about,
      );
      return done;
    case "refreshed": {
      const { facts } = outcome;
      if (
        facts.sha === before.sha &&
        before.facts.conflicts.length > 0 &&
        facts.base_sha === before.facts.base_sha
      ) {
        // Nothing changed, so trying again would change nothing either.
        revisions.update(tx, before, { conflicts: before.facts.conflicts });
        return done;
      }

      record(tx, "task_rebased", `${task.name} was brought up to date with ${task.base}.`, about);
      const moved = updateTask(tx, done, { head: { sha: facts.sha, branch: task.branch } });
      if (outcome.is_same_change) return recordPublished(tx, moved, facts, before.judged_as);
      withdrawTaskAsks(tx, task.id, ["merge", "gate", "still_failing"]);
      const changed = recordPublished(tx, moved, facts);
      return facts.files.length === 0 ? endRedundant(tx, changed) : changed;
    }
  }
}

/** A lockfile is regenerated only on the project's kind of machine, but git need not wait for one. */
function findFittingNeeds(tx: Tx, task: Task): Needs | undefined {
  const runs_on = task.request.runs_on ?? runsOnOf(getProject(tx, task.project));
  if (runs_on === null) return branchNeeds(tx, task);
  const needs = { ...branchNeeds(tx, task), runs_on };
  return listFitting(tx, needs).length > 0 ? needs : undefined;
}

/** History that is not the task's own is merged, not rewritten. */
function refreshMethod({ request }: Task): "merge" | "rebase" {
  return request.keeps_branch || request.method !== undefined ? "merge" : "rebase";
}
