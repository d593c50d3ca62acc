import type { Repository } from "../../../contract/jobs/index.ts";
import { redact } from "../../../contract/redact.ts";
import { assertFound, clip, record, short, type Tx } from "../../kernel/index.ts";
import { findMessage, post } from "../conversations/index.ts";
import { getMachine, type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject, repositoryOf } from "../projects/index.ts";
import { findRevision, recordPublished, revisions } from "./revisions.ts";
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

export function pullBody(tx: Tx, task: Task): string {
  return clip(redact(task.options.description ?? promptOf(tx, task)), 8_000);
}

/** A push is never called off: the workspace must learn what the branch holds. */
export function advancePublishing(tx: Tx, task: Task): Task {
  const head = task.publishing;
  if (head === null) return task;

  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "publish",
    key: `${head.sha} ${task.base}`,
    needs: worktreeNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      base: baseOf(task),
      branch: task.branch,
      head,
      published: task.published,
      title: task.name,
      body: pullBody(tx, task),
    }),
  });
  if (!result) return task;

  const { outcome } = result;
  if (outcome.state === "branch_moved") {
    return receivePush(tx, updateTask(tx, task, { publishing: null }), outcome.sha);
  }
  const { pull, facts } = outcome;
  const updated = updateTask(tx, task, {
    publishing: null,
    ...(pull && { pull, pull_number: pull.number }),
    ...(task.head?.sha === head.sha && { head: { sha: head.sha, branch: task.branch } }),
  });
  return recordPublished(tx, updated, facts);
}

/** Someone pushed while the agent worked. Neither side's commits may be lost. */
function receivePush(tx: Tx, task: Task, sha: string): Task {
  if (task.session !== null) {
    const text = `Someone else pushed ${short(sha)} to your branch. It is merged into your worktree: resolve any conflict, check that the whole still works, and end your turn.`;
    post(tx, task.session, { text, key: `pushed:${sha}` });
  }
  tx.touch("remote", task.project);
  return updateTask(tx, task, { head: { sha, branch: task.branch }, published: sha });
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
    spec: () => ({ repository: repositoryFor(tx, task), base: baseOf(task), branch: task.branch }),
  });
  if (!result?.facts) return task;
  const head = { sha: result.facts.sha, branch: task.branch };
  return recordPublished(tx, updateTask(tx, task, { head }), result.facts);
}

export function requestRefresh(tx: Tx, task: Task, refresh: NonNullable<Task["refresh"]>): Task {
  if (task.refresh !== null) return task;
  tx.touch("task", task.id);
  return moveTask(tx, task, "gating", { refresh });
}

/** Rebases the branch, or merges its base in. The review carries over if the change is the same. */
export function advanceRefresh(tx: Tx, task: Task): Task {
  const { refresh } = task;
  if (refresh === null) return task;

  const before = assertFound(findRevision(tx, task), "the revision being refreshed");
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "refresh",
    key: `${before.sha} ${task.base}`,
    needs: branchNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      base: baseOf(task),
      head: { sha: before.sha, branch: task.branch },
      ...refresh,
    }),
  });
  if (!result) return task;

  const { outcome } = result;
  const done = updateTask(tx, task, { refresh: null });
  if (task.session !== null) tx.touch("conversation", task.session);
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
      const isSameChange = refresh.method === "merge" || facts.patch_id === before.facts.patch_id;
      record(tx, "task_rebased", `${task.name} was brought up to date with ${task.base}.`, about);
      const moved = updateTask(tx, done, { head: { sha: facts.sha, branch: task.branch } });
      return recordPublished(tx, moved, facts, isSameChange ? before.judged_as : facts.sha);
    }
  }
}

/** History that is not the task's own is never rewritten. */
export function refreshMethod({ options }: Task): "merge" | "rebase" {
  return options.keeps_branch || options.method !== undefined ? "merge" : "rebase";
}
