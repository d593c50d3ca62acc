import { move } from "../../../contract/operations/tasks.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import { listTaskAsks } from "../../core/asks/index.ts";
import {
  type Conversation,
  getConversation,
  hasPending,
  launchHolds,
  listTaskConversations,
  modelOf,
  ownerOf,
  post,
  stopLaunch,
} from "../../core/conversations/index.ts";
import { landHolds, refuseIfEscalated } from "../../core/gates/index.ts";
import {
  cancelJob,
  findJob,
  findProfile,
  getMachine,
  type Machine,
  requireMachine,
  runJob,
  takeJobBack,
} from "../../core/machines/index.ts";
import { getProject, isPath, splitModel } from "../../core/projects/index.ts";
import {
  abandonWorktree,
  checkpointBranch,
  findGroup,
  getTask,
  queueHolds,
  refuseIfCommitting,
  repositoryFor,
  subjectOf,
  submitHolds,
  type Task,
  taskEnded,
  taskNotices,
  taskReply,
  taskTarget,
  updateTask,
  withCheckpoint,
  worktreeNeeds,
} from "../../core/tasks/index.ts";
import {
  assertFound,
  defineModule,
  type Hold,
  handler,
  reconciles,
  record,
  type Tx,
} from "../../kernel/index.ts";

const moves = table<{ task: string; target: string }, "task">("moves", {
  key: ["task"],
  isCached: true,
});

const MAX_CHECKPOINT_ERRORS = 3;

function findTarget(tx: Tx, task: string | null): Machine | undefined {
  const found = task === null || !moves.find(tx, "") ? undefined : moves.get(tx, task);
  return found && getMachine(tx, found.target);
}

function moveHold(tx: Tx, task: string | null): Hold | undefined {
  const target = findTarget(tx, task);
  return target && { kind: "moving", reason: `It is moving to ${target.name}.` };
}

function inWorktree(tx: Tx, task: Task): Conversation[] {
  return listTaskConversations(tx, task.id).filter(({ place }) => place.kind === "worktree");
}

function finish(tx: Tx, task: Task, text: string): void {
  moves.remove(tx, "WHERE task = ?", task.id);
  cancelJob(tx, subjectOf(task), "checkpoint");
  for (const { id } of inWorktree(tx, task)) tx.touch("conversation", id);
  tx.touch("task", task.id);
  record(tx, "task_moved", text, { task: task.id });
}

function arrive(tx: Tx, task: Task, source: Machine, target: Machine): void {
  updateTask(tx, task, { machine: target.id, left_at: null });
  const worker = getConversation(tx, assertFound(task.session, "a worker"));
  if (hasPending(worker)) {
    const text = `This task moved from ${source.name} to ${target.name}. Its work so far, uncommitted changes included, is committed in this worktree. Ignored files and running processes did not come along.`;
    post(tx, worker.id, { text });
  }
  finish(tx, task, `${task.name} moved from ${source.name} to ${target.name}.`);
}

/** The turn ends, the work goes to a checkpoint on the remote, and the next turn starts from it. */
function reconcileMove(tx: Tx, id: string): void {
  const target = findTarget(tx, id);
  if (!target) return;
  const task = getTask(tx, id);
  if (target.state === "revoked")
    return finish(tx, task, `${task.name} stays where it is: ${target.name} was unlinked.`);
  const source = getMachine(tx, task.machine ?? task.machines.at(-1) ?? target.id);

  const live = inWorktree(tx, task).filter(({ launch }) => launch !== null);
  for (const conversation of live) {
    const job = findJob(tx, ownerOf(conversation), "launch");
    // A plain command is one step from start to end, which a move would wait for in vain.
    const engine = findProfile(source, splitModel(conversation.model).profile)?.engine;
    const when = engine === "command" ? "now" : "after_step";
    if (source.state === "reachable") stopLaunch(tx, conversation, when);
    else if (job?.machine) takeJobBack(tx, job, `It was moved away from ${source.name}.`);
  }
  if (live.length > 0) return;
  if (source.state !== "reachable")
    return arrive(tx, abandonWorktree(tx, task, `${source.name} is unreachable`), source, target);
  if (task.publishing === null) checkpoint(tx, task, source, target);
}

function checkpoint(tx: Tx, task: Task, source: Machine, target: Machine): void {
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "checkpoint",
    key: target.id,
    needs: worktreeNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      task: task.id,
      checkpoint: checkpointBranch(task),
    }),
  });
  if (!result) {
    const error = findJob(tx, subjectOf(task), "checkpoint")?.error;
    if (error && error.count >= MAX_CHECKPOINT_ERRORS)
      finish(
        tx,
        task,
        `${task.name} stays on ${source.name}, as its work could not be sent: ${error.message}`,
      );
    return;
  }
  if (result.sha === null)
    return arrive(tx, abandonWorktree(tx, task, `${source.name} had no worktree`), source, target);

  // A branch that was rebased or pushed to since the last turn is ahead of the worktree.
  const saved = withCheckpoint(task, result.sha);
  const isBehind =
    task.published !== null && task.head?.sha === task.published && result.sha === task.left_at;
  arrive(
    tx,
    updateTask(tx, task, isBehind ? { checkpoints: saved.checkpoints } : saved),
    source,
    target,
  );
}

function refuseUnlessMovable(tx: Tx, task: Task): void {
  refuseIfCommitting(task);
  refuseIfEscalated(tx, task);
  const [ask] = listTaskAsks(tx, task.id);
  if (ask)
    throw new Refusal("ask_open", `The owner must first answer the ask ${ask.id}: ${ask.title}`);

  const wrong = (why: string) => new Refusal("wrong_state", `${task.name} cannot move: ${why}`);
  if (task.machines.length === 0)
    throw wrong("it has not started. Give `machine` when you start a task.");
  if (findTarget(tx, task.id)) throw wrong("it is moving already.");
  if (findGroup(tx, task)?.kind === "stack") throw wrong("it is part of a stack.");
  if (isPath(getProject(tx, task.project).repo))
    throw wrong("its project is a path on one machine. Use a remote's URL as its `repo`.");
}

function refuseUnlessFit(tx: Tx, task: Task, target: Machine): void {
  if (target.state !== "reachable")
    throw new Refusal(
      "machine_unreachable",
      `${target.name} is offline. Start its host, or choose another.`,
    );
  const { profile } = splitModel(
    modelOf(tx, getConversation(tx, assertFound(task.session, "a worker"))),
  );
  const wrong = (why: string) =>
    new Refusal("wrong_state", `${task.name} cannot move to ${target.name}: ${why}`);
  if (target.id === task.machine) throw wrong("it is there already.");
  if (!target.grants.includes("work") || target.projects?.includes(task.project) === false)
    throw wrong("it is not linked for this work.");
  if (!findProfile(target, profile)) throw wrong(`it has no agent profile "${profile}".`);
}

const handleMove = handler(move, {
  target: taskTarget,
  run(tx, task, { machine }) {
    refuseUnlessMovable(tx, task);
    const target = requireMachine(tx, machine === "here" ? (task.machines[0] ?? machine) : machine);
    refuseUnlessFit(tx, task, target);
    moves.insert(tx, { task: task.id, target: target.id });
    tx.touch("task", task.id);
    return taskReply(task);
  },
});

const holdOfTask = (tx: Tx, task: Task) => moveHold(tx, task.id);

export const movesModule = defineModule({
  handlers: [handleMove],
  extensions: [
    reconciles("task", reconcileMove),
    reconciles("everything", (tx) => {
      for (const { task } of moves.list(tx, "")) tx.touch("task", task);
    }),
    queueHolds.add(holdOfTask),
    submitHolds.add(holdOfTask),
    landHolds.add(holdOfTask),
    taskNotices.add(holdOfTask),
    launchHolds.add((tx, { task, place }) =>
      place.kind === "worktree" ? moveHold(tx, task) : undefined,
    ),
    taskEnded.add((tx, { id }) => {
      if (findTarget(tx, id)) moves.remove(tx, "WHERE task = ?", id);
    }),
  ],
});
