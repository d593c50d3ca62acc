import type { Tx } from "../../kernel/index.ts";
import { cancelJob, findJob, runJob } from "../machines/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import { baseOf, moveTask, subjectOf, type Task, updateTask } from "../tasks/index.ts";
import { listCleared } from "./flaws.ts";
import { holdPush } from "./held-pushes.ts";
import { branchNeeds, repositoryFor, worktreeNeeds } from "./repository.ts";
import { findRevision, isDescribed, recordPublished } from "./revisions.ts";
import { descriptionOf, findDescription, fixedTitleOf, publicText, titleOf } from "./words.ts";

/** A push is called off only once it has failed: the workspace must learn what the branch holds. */
export function advancePublishing(tx: Tx, task: Task): Task {
  const head = task.publishing;
  if (head === null) return task;
  const isCurrent = task.turn !== null && task.head?.sha === head.sha;
  if (!isCurrent && findJob(tx, subjectOf(task), "publish")?.error) {
    cancelJob(tx, subjectOf(task), "publish");
    return updateTask(tx, task, { publishing: null });
  }

  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "publish",
    key: `${head.sha} ${task.base}`,
    needs: worktreeNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      task: task.id,
      base: baseOf(task),
      branch: task.branch,
      head,
      synced: task.synced,
      forks: [...task.forks],
      cleared: listCleared(tx, task.project),
      copy: policyOf(getProject(tx, task.project)).copy,
      title: fixedTitleOf(tx, task),
      name: titleOf(task),
      body:
        descriptionOf(task) === null && !findDescription(tx, task)
          ? null
          : publicText(tx, task).pull_body,
    }),
  });
  if (!result) return task;

  const { outcome } = result;
  if (outcome.state !== "published") {
    const unpushed = updateTask(tx, task, { publishing: null });
    return isCurrent ? holdPush(tx, unpushed, outcome) : unpushed;
  }
  const { pull, facts } = outcome;
  const updated = updateTask(tx, task, {
    publishing: null,
    push_refusals: 0,
    // A head that did not come from the worktree is one that it has yet to take in.
    ...((task.left_at ?? head.sha) === head.sha && { synced: head.sha }),
    ...(pull && { pull, pull_number: pull.number }),
    ...(task.head?.sha === head.sha && { head: { sha: head.sha, branch: task.branch } }),
  });
  return recordPublished(tx, updated, facts);
}

/** Someone pushed to a submitted task's branch: their commit is the new head, and is judged afresh. */
export function followPush(tx: Tx, task: Task, sha: string): Task {
  tx.touch("remote", task.project);
  tx.touch("task", task.id);
  const head = { sha, branch: task.branch };
  return moveTask(tx, task, "gating", { head, published: sha, refresh: null });
}

/** Learns about a head that Sluice did not push. */
export function advanceInspection(tx: Tx, task: Task): Task {
  if (task.is_committing || task.refresh !== null || isDescribed(findRevision(tx, task)))
    return task;
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "inspect",
    key: `${task.published} ${task.base}`,
    needs: branchNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      forks: [...task.forks],
      base: baseOf(task),
      branch: task.branch,
    }),
  });
  if (!result?.facts) return task;
  const head = { sha: result.facts.sha, branch: task.branch };
  const inspected = recordPublished(tx, updateTask(tx, task, { head }), result.facts);
  if (result.facts.files.length > 0 || task.session === null) return inspected;
  // Someone reset the branch to its base. That is no merge, so the owner says what becomes of it.
  const turn = {
    id: tx.newId(),
    was_reset: true,
    reply: "",
    has_changes: false,
    uncommitted: null,
  };
  return moveTask(tx, inspected, "working", { turn });
}
