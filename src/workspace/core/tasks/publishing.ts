import { type Repository, splitMessage } from "../../../contract/jobs/index.ts";
import { redact } from "../../../contract/redact.ts";
import { clip, type Tx } from "../../kernel/index.ts";
import { findMessage } from "../conversations/index.ts";
import { cancelJob, findJob, getMachine, type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject, policyOf, repositoryOf } from "../projects/index.ts";
import { listCleared } from "./flaws.ts";
import { holdPush } from "./held-pushes.ts";
import { findRevision, recordPublished } from "./revisions.ts";
import { baseOf, moveTask, subjectOf, type Task, updateTask } from "./store.ts";

export function promptOf(tx: Tx, task: Task): string {
  const opening = task.first_session === null ? undefined : findMessage(tx, task.first_session, 1);
  return opening?.text ?? task.name;
}

export function repositoryFor(tx: Tx, task: Task): Repository {
  const repository = repositoryOf(getProject(tx, task.project));
  return task.options.has_no_pull
    ? { ...repository, forge: null, login: repository.forge }
    : repository;
}

/** For a job on a branch that any machine can fetch. */
export function branchNeeds(tx: Tx, task: Task): Needs {
  return needsOf(getProject(tx, task.project), ["work"], task.machine);
}

/** For a job on commits that only the task's own machine may have. */
export function worktreeNeeds(tx: Tx, task: Task): Needs {
  const needs = branchNeeds(tx, task);
  const isLinked = task.machine !== null && getMachine(tx, task.machine).state !== "revoked";
  return isLinked ? { ...needs, pinned: task.machine } : needs;
}

/** What commits and pull requests may call it. Null leaves that to its agent's own message. */
export function titleOf({ kind, name, options }: Task): string | null {
  if (kind === "external") return options.description ?? name;
  return options.has_public_name ? name : null;
}

/** The words that are published with its change. They never come from a prompt. */
export function publicText(tx: Tx, task: Task): { title: string; body: string } {
  const own = splitMessage(findRevision(tx, task)?.facts.message ?? "");
  const given = titleOf(task);
  const body = task.options.description ?? (given === null ? own.body : "");
  return { title: redact(given ?? own.title), body: clip(redact(body), 8_000) };
}

/** A push is called off only once it has failed: the workspace must learn what the branch holds. */
export function advancePublishing(tx: Tx, task: Task): Task {
  const head = task.publishing;
  if (head === null) return task;
  const isCurrent = task.turn !== null && task.head?.sha === head.sha;
  if (!isCurrent && findJob(tx, subjectOf(task), "publish")?.error) {
    cancelJob(tx, subjectOf(task), "publish");
    return updateTask(tx, task, { publishing: null });
  }
  const title = titleOf(task);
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
      title,
      body:
        title === null && task.options.description === undefined ? null : publicText(tx, task).body,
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
  if (findRevision(tx, task)) return task;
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
