import { Repository, type ResultOf, type SpecOf } from "../../../contract/jobs/index.ts";
import { Grant } from "../../../contract/sync.ts";
import type { Subject, Tx } from "../../kernel/index.ts";
import { getMachine, type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject, repositoryOf } from "../projects/index.ts";
import { subjectOf, type Task } from "../tasks/index.ts";
import { commitAuthorOf } from "./requesters.ts";

export function repositoryFor(tx: Tx, task: Task): Repository {
  const repository = {
    ...repositoryOf(getProject(tx, task.project)),
    author: commitAuthorOf(tx, task),
  };
  return task.request.has_no_pull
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

interface ForgeJob {
  /** Default: `forge`. */
  readonly name?: string;
  readonly key: string;
  readonly grants?: readonly Grant[];
  /** Who is woken by the result. Default: the task. */
  readonly owner?: Subject;
}

/** Has a host do something on a task's forge, and gives the result once. */
export function askForge(
  tx: Tx,
  task: Task,
  { name, key, grants = ["work", "merge"], owner = subjectOf(task) }: ForgeJob,
  request: SpecOf<"forge">["request"],
): ResultOf<"forge"> | undefined {
  const needs = needsOf(getProject(tx, task.project), grants);
  const spec = () => ({ repository: repositoryFor(tx, task), request });
  return runJob(tx, { owner, kind: "forge", name, key, needs, spec });
}
