import type { Hold } from "../../../contract/holds.ts";
import type { WorktreePlace } from "../../../contract/jobs/index.ts";
import { assertFound, type Tx } from "../../kernel/index.ts";
import { transferAsks } from "../asks/index.ts";
import {
  cancelJob,
  getMachine,
  isEphemeral,
  listLinkedMachines,
  type Machine,
  unlinkMachine,
} from "../machines/index.ts";
import { getProject, isPath, policyOf, preparationOf } from "../projects/index.ts";
import { createSession, getSession, post, type Session } from "../sessions/index.ts";
import { baseOf, isOpen, subjectOf, type Task, taskOf, tasks, updateTask } from "../tasks/index.ts";
import { listCleared } from "./flaws.ts";
import { listMergedNeeds } from "./graph.ts";
import { repositoryFor } from "./repository.ts";
import { fixedTitleOf, promptOf } from "./words.ts";

/** Each machine that a task visits has its own, so a superseded host cannot overwrite its successor. */
export function checkpointBranch(task: Task): string {
  return `sluice/wip/${task.id}/${Math.max(1, task.machines.length)}`;
}

export function withCheckpoint(task: Task, sha: string): Pick<Task, "head" | "checkpoints"> {
  const head = { sha, branch: checkpointBranch(task) };
  return {
    head,
    checkpoints: [...task.checkpoints.filter(({ branch }) => branch !== head.branch), head],
  };
}

/** The task as it is once its worktree is on this machine. */
export function arrivedOn(task: Task, machine: string): Task {
  const machines = task.machines.at(-1) === machine ? task.machines : [...task.machines, machine];
  return { ...task, machine, machines };
}

export function worktreePlace(tx: Tx, task: Task): WorktreePlace {
  const project = getProject(tx, task.project);
  const preparation = preparationOf(project);
  // A checkpoint is as public as the remote, so none is pushed until another machine could use it.
  const isPassing = task.machine !== null && isEphemeral(getMachine(tx, task.machine));
  const isShared = !isPath(project.repo) && (isPassing || listLinkedMachines(tx, 2).length > 1);
  return {
    kind: "worktree",
    repository: repositoryFor(tx, task),
    preparation: task.request.skip_setup
      ? { ...preparation, install: undefined, setup: null }
      : preparation,
    task: task.id,
    branch: task.branch,
    base: baseOf(task),
    head: task.head,
    from: task.request.from,
    left_at: task.left_at,
    synced: task.synced,
    forks: [...task.forks],
    needs:
      task.head === null
        ? listMergedNeeds(tx, task).flatMap(({ merged_sha }) => merged_sha ?? [])
        : [],
    cleared: listCleared(tx, task.project),
    receive_base: task.receive_base,
    checkpoint: isShared && policyOf(project).checkpoints ? checkpointBranch(task) : null,
    title: fixedTitleOf(tx, task),
    progress_file: task.request.progress?.file ?? null,
  };
}

export function worktreeHolds(tx: Tx, session: Session): Hold | undefined {
  if (session.place.kind !== "worktree") return undefined;
  const task = taskOf(tx, session);
  if (task.is_committing) return { kind: "merging", reason: "A merge is in progress." };
  if (task.next_base !== null)
    return { kind: "rebase", reason: `It is moving to the base ${task.next_base}.` };
  if (task.refresh) return { kind: "rebase", reason: "Its branch is being brought up to date." };
  return undefined;
}

/** Its newest commit that the remote holds. */
export function sharedHeadOf(task: Task): Task["head"] {
  const published = task.published === null ? null : { sha: task.published, branch: task.branch };
  const isShared = task.head?.sha === task.published || task.head?.branch !== task.branch;
  return isShared ? task.head : (task.checkpoints.at(-1) ?? published);
}

/** The task goes on without its machine, from what the remote holds. */
export function abandonWorktree(tx: Tx, task: Task, why: string): Task {
  const head = sharedHeadOf(task);
  const isLost = head?.sha !== task.head?.sha;
  if (isLost && task.session !== null && isOpen(task)) {
    const text = `${why}, and your latest commits are only there. Look at what this worktree holds, and do the rest again.`;
    post(tx, task.session, { text });
  }
  cancelJob(tx, subjectOf(task), "publish");
  return updateTask(tx, task, {
    machine: null,
    left_at: null,
    head,
    ...(isLost && { turn: null, publishing: null, synced: null }),
  });
}

/** Unlinks a machine. Its tasks go on elsewhere, from what the remote holds. */
export function dismissMachine(tx: Tx, machine: Machine): Machine {
  const revoked = unlinkMachine(tx, machine);
  for (const task of tasks.list(tx, "WHERE machine = ? AND state != 'merged'", machine.id)) {
    abandonWorktree(tx, task, `The machine ${machine.name} was unlinked`);
    tx.touch("task", task.id);
  }
  return revoked;
}

/** Gives a task a new session in the same worktree, which starts with the task's prompt. */
export function addSuccessor(tx: Tx, task: Task, model?: string | null): Session {
  const before = getSession(tx, assertFound(task.session, "a worker"));
  const { name, role, project, place, permission_mode, reasoning_effort, view, machine } = before;
  const successor = createSession(tx, {
    name,
    role,
    project,
    place,
    permission_mode,
    reasoning_effort,
    view,
    machine,
    task: task.id,
    access: permission_mode === "plan" ? "planner" : "worker",
    model: model === undefined ? before.model : model,
  });
  switchWorker(tx, task, successor.id);
  post(tx, successor.id, { text: promptOf(tx, task) });
  return successor;
}

/** With no machine, its next turn chooses one. */
export function relocate(tx: Tx, task: Task, machine: Machine | null): void {
  updateTask(tx, task, { machine: machine?.id ?? null, left_at: null });
}

/** Makes another of its sessions the one that works on it, with the answers that are due. */
export function switchWorker(tx: Tx, task: Task, session: string): void {
  transferAsks(tx, assertFound(task.session, "a worker"), session);
  updateTask(tx, task, { session });
}
