import type { Hold } from "../../../contract/holds.ts";
import { type Phrase, phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import { listTaskAsks } from "../../core/asks/index.ts";
import {
  cancelJob,
  findJob,
  findProfile,
  getMachine,
  type Machine,
  runJob,
  takeJobBack,
} from "../../core/machines/index.ts";
import { getProject, isPath, splitModel } from "../../core/projects/index.ts";
import {
  getSession,
  hasPending,
  listTaskSessions,
  modelOf,
  ownerOf,
  post,
  type Session,
  stopLaunch,
} from "../../core/sessions/index.ts";
import { subjectOf, type Task, taskOf } from "../../core/tasks/index.ts";
import {
  abandonWorktree,
  checkpointBranch,
  receiveCheckpoint,
  relocate,
  worktreeNeeds,
  worktreePlace,
} from "../../core/work/index.ts";
import { assertFound, record, type Tx, wrongState } from "../../kernel/index.ts";

const moves = table<{ task: string; target: string }, "task">("moves", {
  key: ["task"],
  isCached: true,
});

const MAX_CHECKPOINT_ERRORS = 3;

function findTarget(tx: Tx, task: string): Machine | undefined {
  const found = moves.get(tx, task);
  return found && getMachine(tx, found.target);
}

export function moveHold(tx: Tx, task: Task): Hold | undefined {
  const target = findTarget(tx, task.id);
  return target && { kind: "moving", reason: `It is moving to ${target.name}.` };
}

export function movingTurnHold(tx: Tx, session: Session): Hold | undefined {
  return session.place.kind === "worktree" ? moveHold(tx, taskOf(tx, session)) : undefined;
}

export function forgetMove(tx: Tx, { id }: Task): void {
  if (moves.get(tx, id)) moves.delete(tx, { task: id });
}

export function touchMoves(tx: Tx): void {
  for (const { task } of moves.list(tx, "")) tx.touch("task", task);
}

function inWorktree(tx: Tx, task: Task): Session[] {
  return listTaskSessions(tx, task.id).filter(({ place }) => place.kind === "worktree");
}

function finish(tx: Tx, task: Task, text: string): void {
  forgetMove(tx, task);
  cancelJob(tx, subjectOf(task), "checkpoint");
  for (const { id } of inWorktree(tx, task)) tx.touch("session", id);
  tx.touch("task", task.id);
  record(tx, "task_moved", text, { task: task.id });
}

function arrive(tx: Tx, task: Task, source: Machine, target: Machine): void {
  relocate(tx, task, target);
  const worker = getSession(tx, assertFound(task.session, "a worker"));
  if (hasPending(worker)) {
    const text = `This task moved from ${source.name} to ${target.name}. Its work so far, uncommitted changes included, is committed in this worktree. Ignored files and running processes did not come along.`;
    post(tx, worker.id, { text });
  }
  finish(tx, task, `${task.name} moved from ${source.name} to ${target.name}.`);
}

/** The turn ends, the work goes to a checkpoint on the remote, and the next turn starts from it. */
export function reconcileMove(tx: Tx, task: Task): void {
  const target = findTarget(tx, task.id);
  if (!target) return;
  if (target.state === "revoked")
    return finish(tx, task, `${task.name} stays where it is: ${target.name} was unlinked.`);
  const source = getMachine(tx, task.machine ?? task.machines.at(-1) ?? target.id);

  const live = inWorktree(tx, task).filter(({ launch }) => launch !== null);
  for (const session of live) {
    const job = findJob(tx, ownerOf(session), "launch");
    // A plain command is one step from start to end, which a move would wait for in vain.
    const engine = findProfile(source, splitModel(session.model).profile)?.engine;
    const when = engine === "command" ? "now" : "after_step";
    if (source.state === "reachable") stopLaunch(tx, session, when);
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
    kind: "collect",
    name: "checkpoint",
    key: target.id,
    needs: worktreeNeeds(tx, task),
    spec: () => ({
      // Merging the base in is left to the next turn, which can settle a conflict.
      place: {
        ...worktreePlace(tx, task),
        checkpoint: checkpointBranch(task),
        receive_base: false,
      },
      needs_checkpoint: true,
    }),
  });
  if (!result) {
    const error = findJob(tx, subjectOf(task), "checkpoint")?.error;
    if (error && error.count >= MAX_CHECKPOINT_ERRORS) {
      finish(
        tx,
        task,
        `${task.name} stays on ${source.name}, as its work could not be sent: ${error.message}`,
      );
    }
    return;
  }
  arrive(tx, receiveCheckpoint(tx, task, result.worktree), source, target);
}

/** Why a task cannot move at all, wherever to. */
export function findObstacle(tx: Tx, task: Task): Refusal | undefined {
  const [ask] = listTaskAsks(tx, task.id);
  if (ask)
    return new Refusal("ask_open", `The owner must first answer the ask ${ask.id}: ${ask.title}`);

  const wrong = (why: string | Phrase) => wrongState(phrase`${task.name} cannot move: ${why}`);
  if (task.machines.length === 0)
    return wrong(phrase`it has not started. Give \`machine\` when you start a task.`);
  if (findTarget(tx, task.id)) return wrong("it is moving already.");
  if (task.request.part_of === "stack") return wrong("it is part of a stack.");
  if (isPath(getProject(tx, task.project).repo))
    return wrong(phrase`its project is a path on one machine. Use a remote's URL as its \`repo\`.`);
  return undefined;
}

export function profileOf(tx: Tx, task: Task): string | null {
  const worker = getSession(tx, assertFound(task.session, "a worker"));
  return splitModel(modelOf(tx, worker)).profile;
}

export function beginMove(tx: Tx, task: Task, target: Machine): void {
  moves.insert(tx, { task: task.id, target: target.id });
  tx.touch("task", task.id);
}
