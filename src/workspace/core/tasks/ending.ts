import { redact } from "../../../contract/redact.ts";
import { Grant } from "../../../contract/sync.ts";
import type { Outcome } from "../../../contract/views/tasks.ts";
import { clip, holdsOn, hook, record, short, type Tx } from "../../kernel/index.ts";
import { withdrawTaskAsks } from "../asks/index.ts";
import {
  closeConversation,
  listTaskConversations,
  post,
  reopenConversation,
} from "../conversations/index.ts";
import { cancelJobs, getMachine, needsOf, runJob } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { listEdges, touchDependants, withdrawNeedlessAsk } from "./graph.ts";
import { releaseSlot } from "./queue.ts";
import { branchNeeds, repositoryFor } from "./repository.ts";
import { findRevision } from "./revisions.ts";
import { moveTask, subjectOf, type Task, updateTask } from "./store.ts";

export const taskEnded = hook<Task>();
export const taskRevived = hook<Task>();

/** Why an ended task's worktree and branch must stay for now. */
export const tidyHolds = holdsOn<Task>();

export function endTask(
  tx: Tx,
  task: Task,
  outcome: Outcome,
  reason: string | null,
  changes: Partial<Task> = {},
): Task {
  const ended = moveTask(tx, releaseSlot(tx, task), outcome, {
    ...changes,
    ended_at: tx.now,
    end_reason: reason && clip(redact(reason), 2_000),
    is_committing: false,
    publishing: null,
    refresh: null,
  });
  cancelJobs(tx, subjectOf(task));
  withdrawTaskAsks(tx, task.id);
  for (const { id } of listTaskConversations(tx, task.id)) closeConversation(tx, id);
  for (const edge of listEdges(tx, task.id)) withdrawNeedlessAsk(tx, edge.needs);
  touchDependants(tx, task);
  if (task.published !== null) tx.touch("remote", task.project);

  const about = { task: task.id };
  if (outcome === "merged") {
    record(
      tx,
      "task_merged",
      `${task.name} merged into ${task.base} as ${short(ended.merged_sha ?? "")}.`,
      about,
    );
  } else {
    record(tx, "task_ended", `${task.name} ended ${outcome}${reason ? `: ${reason}` : "."}`, about);
  }
  taskEnded.run(tx, ended);
  return ended;
}

/** Its base has all of its change already, so there is nothing to merge and nothing to miss. */
export function endRedundant(tx: Tx, task: Task): Task {
  const options = { ...task.options, is_redundant: true };
  return endTask(tx, task, "done", `${task.base} already has all of its change.`, { options });
}

/** Puts a task that ended unmerged back in the queue, with its conversation and its work. */
export function reviveTask(tx: Tx, task: Task, message: string): Task {
  withdrawTaskAsks(tx, task.id);
  cancelJobs(tx, subjectOf(task));
  const revived = moveTask(tx, task, "queued", {
    ended_at: null,
    end_reason: null,
    options: { ...task.options, is_redundant: undefined },
    is_archived: false,
    haste: null,
    turn: null,
    commit_refusals: 0,
    push_refusals: 0,
    tidied: [],
    leftover: null,
    // Its pull request was closed, so its next head opens a new one.
    pull: null,
    // With no agent to make a head, it has to read its pull request again.
    ...(task.kind === "external" &&
      task.pull_number !== null && { intake: { kind: "pull", number: task.pull_number } }),
  });
  if (task.session !== null) {
    reopenConversation(tx, task.session, "dormant");
    post(tx, task.session, { text: message });
  }
  touchDependants(tx, task);
  taskRevived.run(tx, revived);
  return revived;
}

/** Closes the pull request, and removes worktrees and branches whose work is safe elsewhere. */
export function tidyUp(tx: Tx, task: Task): void {
  const isKept = task.state === "failed" && !task.is_archived;
  if (task.kind !== "work" || task.started_at === null || isKept) return;
  const steps = ["pull", ...(task.machines.length > 0 ? task.machines : ["remote"])];
  const step = steps.find((each) => !task.tidied.includes(each));
  if (step === undefined) return;

  const isBusy = listTaskConversations(tx, task.id).some(
    ({ launch, place }) => launch !== null && place.kind === "worktree",
  );
  if (isBusy || tidyHolds.of(tx, task).length > 0) return;
  if (!(step === "pull" ? closePull(tx, task) : clean(tx, task, step))) return;
  tidyUp(tx, updateTask(tx, task, { tidied: [...task.tidied, step] }));
}

function closePull(tx: Tx, task: Task): boolean {
  const { pull } = task;
  if (pull === null || task.state === "merged" || task.options.keeps_branch) return true;
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "forge",
    key: "close",
    needs: needsOf(getProject(tx, task.project), ["work", "merge"]),
    spec: () => ({
      repository: repositoryFor(tx, task),
      request: { action: "close_pull" as const, pull: pull.number },
    }),
  });
  return result !== undefined;
}

function clean(tx: Tx, task: Task, machine: string): boolean {
  if (machine !== "remote" && getMachine(tx, machine).state === "revoked") return true;

  const isMerged = task.state === "merged";
  const { published, branch } = task;
  const own = published !== null && !task.options.keeps_branch ? [{ sha: published, branch }] : [];
  const needs = branchNeeds(tx, task);
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "clean",
    key: machine,
    needs: machine === "remote" ? needs : { ...needs, grants: Grant.options, pinned: machine },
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
    updateTask(tx, task, { leftover });
  } else if (result.kept !== null) {
    updateTask(tx, task, { leftover: `Its worktree is kept: ${result.kept}` });
  }
  return true;
}
