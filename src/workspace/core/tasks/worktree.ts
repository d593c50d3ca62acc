import type { WorktreePlace } from "../../../contract/jobs/index.ts";
import { AskKind } from "../../../contract/views/asks.ts";
import { assertFound, clipStart, type Hold, type Tx } from "../../kernel/index.ts";
import { transferAsks, withdrawTaskAsks } from "../asks/index.ts";
import {
  addUsage,
  type Conversation,
  createConversation,
  getConversation,
  type Launch,
  type LaunchEnding,
  post,
  updateConversation,
  type WorktreeTerms,
} from "../conversations/index.ts";
import { cancelJob, listLinkedMachines, type Machine } from "../machines/index.ts";
import { getProject, isPath, policyOf, preparationOf } from "../projects/index.ts";
import { receiveWorktree, requestCollection } from "./collecting.ts";
import { listCleared } from "./flaws.ts";
import { listMergedNeeds } from "./graph.ts";
import { promptOf, repositoryFor, titleOf } from "./publishing.ts";
import {
  baseOf,
  getTask,
  isOpen,
  isSubmitted,
  moveTask,
  subjectOf,
  type Task,
  tasks,
  updateTask,
} from "./store.ts";

/** These lose their point once the worktree is about to give another head. */
export const ASKS_ABOUT_A_HEAD: readonly AskKind[] = [
  "no_change",
  "unchanged",
  "blocked",
  "merge",
  "push",
  "edits",
];

function taskOf(tx: Tx, conversation: Conversation): Task {
  return getTask(tx, assertFound(conversation.task, "a worktree's task"));
}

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
  const isShared = !isPath(project.repo) && listLinkedMachines(tx, 2).length > 1;
  return {
    kind: "worktree",
    repository: repositoryFor(tx, task),
    preparation: task.options.skip_setup ? { ...preparation, setup: null } : preparation,
    task: task.id,
    branch: task.branch,
    base: baseOf(task),
    head: task.head,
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
    commit_message: titleOf(task),
    progress_file: task.options.progress?.file ?? null,
    packet: task.options.packet,
  };
}

export function termsOfWorktree(tx: Tx, conversation: Conversation): WorktreeTerms {
  const task = taskOf(tx, conversation);
  const isUrgent = task.priority === "urgent" || task.haste === "forced";
  const isStarting = task.state === "queued" || task.machines.length === 0;
  return {
    needs: {
      pinned: task.machine,
      runs_on: task.options.runs_on,
      start: isUrgent && isStarting ? "urgent" : null,
    },
    stall_ms: task.options.progress?.stall_ms,
    place: (machine) => worktreePlace(tx, arrivedOn(task, machine)),
  };
}

export function worktreeHolds(tx: Tx, conversation: Conversation): Hold | undefined {
  if (conversation.place.kind !== "worktree") return undefined;
  const task = taskOf(tx, conversation);
  if (task.is_committing) return { kind: "merging", reason: "A merge is in progress." };
  if (task.next_base !== null)
    return { kind: "rebase", reason: `It is moving to the base ${task.next_base}.` };
  if (task.refresh) return { kind: "rebase", reason: "Its branch is being brought up to date." };
  return undefined;
}

export function noteLaunchStart(
  tx: Tx,
  { conversation, launch }: { conversation: Conversation; launch: Launch },
): void {
  if (conversation.place.kind !== "worktree") return;
  const task = taskOf(tx, conversation);
  const { machine, machines } = arrivedOn(task, launch.machine);
  if (conversation.id !== task.session || launch.access === "handoff") {
    updateTask(tx, task, { machine, machines });
    return;
  }
  withdrawTaskAsks(tx, task.id, ASKS_ABOUT_A_HEAD);
  cancelJob(tx, subjectOf(task), "collect");
  moveTask(tx, task, isSubmitted(task) ? "working" : task.state, { machine, machines, turn: null });
}

export function noteLaunchEnd(tx: Tx, { conversation, launch, result }: LaunchEnding): void {
  if (conversation.task === null) return;
  const before = taskOf(tx, conversation);
  const task = updateTask(tx, before, { usage: addUsage(before.usage, result.usage) });
  tx.touch("task", task.id);
  const isWorker = conversation.id === task.session && launch.access !== "handoff";
  // A launch that was superseded by a move says nothing about the worktree of today.
  if (!isWorker || launch.machine !== task.machine) return;

  const { worktree } = result;
  const isComplete = result.outcome === "completed" && !task.turn?.is_last;
  const turn = isComplete ? { id: launch.id, reply: clipStart(result.reply, 4_000) } : null;
  if (!worktree) {
    if (turn && isOpen(task)) requestCollection(tx, task, turn);
    return;
  }
  const hasMoved = worktree.head !== task.head?.sha;
  if (hasMoved && worktree.has_changes) updateConversation(tx, conversation.id, { idle_turns: 0 });
  receiveWorktree(tx, task, worktree, turn);
}

/** The task goes on without its machine, from the newest commit that the remote holds. */
export function abandonWorktree(tx: Tx, task: Task, why: string): Task {
  const published = task.published === null ? null : { sha: task.published, branch: task.branch };
  const isShared = task.head?.sha === task.published || task.head?.branch !== task.branch;
  const head = isShared ? task.head : (task.checkpoints.at(-1) ?? published);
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

export function leaveMachine(tx: Tx, machine: Machine): void {
  for (const task of tasks.list(tx, "WHERE machine = ? AND state != 'merged'", machine.id)) {
    abandonWorktree(tx, task, `The machine ${machine.name} was unlinked`);
  }
}

/** Gives a task a new conversation in the same worktree, which starts with the task's prompt. */
export function addSuccessor(tx: Tx, task: Task, model?: string | null): Conversation {
  const before = getConversation(tx, assertFound(task.session, "a worker"));
  const { name, role, project, place, permission_mode, reasoning_effort, view, machine } = before;
  const successor = createConversation(tx, {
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
  updateTask(tx, task, { session: successor.id });
  transferAsks(tx, before.id, successor.id);
  post(tx, successor.id, { text: promptOf(tx, task) });
  return successor;
}
