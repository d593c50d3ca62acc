import { Grant } from "../../../contract/sync.ts";
import { short } from "../../../contract/words.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { getMachine, isEphemeral, type Needs, runJob } from "../machines/index.ts";
import { listTaskSessions } from "../sessions/index.ts";
import { getTask, isOpen, subjectOf, type Task } from "../tasks/index.ts";
import { listDependants } from "./graph.ts";
import { noteOutcome, outcomeOf } from "./outcomes.ts";
import { askForge, branchNeeds, repositoryFor } from "./repository.ts";
import { findRevision } from "./revisions.ts";

/** Closes the pull request, and removes worktrees and branches whose work is safe elsewhere. */
export function tidyUp(tx: Tx, task: Task): void {
  const isKept = task.state === "failed" && !task.is_archived;
  if (task.kind !== "work" || task.started_at === null || isKept) return;
  const steps = ["pull", ...(task.machines.length > 0 ? task.machines : ["remote"])];
  const { tidied } = outcomeOf(tx, task);
  const step = steps.find((each) => !tidied.includes(each));
  if (step === undefined) return;

  const isBusy = listTaskSessions(tx, task.id).some(
    ({ launch, place }) => launch !== null && place.kind === "worktree",
  );
  if (isBusy || isBuiltOn(tx, task)) return;
  if (!(step === "pull" ? closePull(tx, task) : clean(tx, task, step))) return;
  noteOutcome(tx, task, { tidied: [...tidied, step] });
  tidyUp(tx, task);
}

/** A parent's branch is deleted last, when no child builds on it any more. */
function isBuiltOn(tx: Tx, parent: Task): boolean {
  if (parent.request.part_of !== "stack") return false;
  return listDependants(tx, parent.id)
    .map(({ task }) => getTask(tx, task))
    .some((child) => isOpen(child) && child.base === parent.branch);
}

function closePull(tx: Tx, task: Task): boolean {
  const { pull } = task;
  if (pull === null || task.state === "merged" || task.request.keeps_branch) return true;
  const result = askForge(tx, task, { key: "close" }, { action: "close_pull", pull: pull.number });
  return result !== undefined;
}

/** Who does one step of cleaning. Nobody, for a worktree on a machine that is gone. */
function cleaningNeeds(tx: Tx, task: Task, step: string): Needs | undefined {
  const needs = branchNeeds(tx, task);
  if (step === "remote") return needs;
  const machine = getMachine(tx, step);
  if (machine.state !== "revoked") return { ...needs, grants: Grant.options, pinned: step };
  // Ephemeral machines are often gone by the merge, and the branches must still be deleted.
  const hasBranches =
    isEphemeral(machine) && task.state === "merged" && step === task.machines.at(-1);
  return hasBranches ? { ...needs, grants: ["work", "merge"] } : undefined;
}

function clean(tx: Tx, task: Task, machine: string): boolean {
  const needs = cleaningNeeds(tx, task, machine);
  if (!needs) return true;

  const isMerged = task.state === "merged";
  const { published, branch } = task;
  const own = published !== null && !task.request.keeps_branch ? [{ sha: published, branch }] : [];
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "clean",
    key: machine,
    needs,
    spec: () => ({
      repository: repositoryFor(tx, task),
      task: task.id,
      merged_head: isMerged ? published : null,
      // A dropped task's branches are where its work is kept.
      branches: isMerged ? [...own, ...task.checkpoints] : [],
    }),
  });
  if (!result) return false;

  const { unlanded } = result;
  // A submitted commit that Sluice then rebased did land, under another id.
  if (unlanded !== null && machine === task.machine && !findRevision(tx, task, unlanded)) {
    const leftover = `The commit ${short(unlanded)} came after the merge and has not landed. It is kept on its machine, as refs/sluice/tasks/${task.id}.`;
    record(tx, "commit_not_landed", `${task.name}: ${leftover}`, { task: task.id });
    noteOutcome(tx, task, { leftover });
  } else if (result.kept !== null) {
    noteOutcome(tx, task, { leftover: `Its worktree is kept: ${result.kept}` });
  }
  return true;
}
