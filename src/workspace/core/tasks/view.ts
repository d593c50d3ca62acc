import type { Task as TaskView } from "../../../contract/views/tasks.ts";
import {
  distinctHolds,
  faultHolds,
  type Hold,
  holdsOn,
  survey,
  type Tx,
} from "../../kernel/index.ts";
import { askHold, listTaskAsks } from "../asks/index.ts";
import { type Conversation, conversationHolds, getConversation } from "../conversations/index.ts";
import { getMachine, jobHolds } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { positionOf, queuedHolds } from "./queue.ts";
import { findRevision } from "./revisions.ts";
import { getTask, isOpen, subjectOf, type Task } from "./store.ts";
import { answeredTurnHold, pendingHolds } from "./submission.ts";

/** Why a started task is not moving, as the modules above know it. These only explain. */
export const taskNotices = holdsOn<Task>();

/** Who, besides the task's own `arm`, lets it merge by itself. */
export const armers = survey<Task, string>();

export function armedBy(tx: Tx, task: Task): string | null {
  return task.armed_by ?? armers.of(tx, task)[0] ?? null;
}

function holdsOf(tx: Tx, task: Task, worker: Conversation | undefined): Hold[] {
  if (!isOpen(task))
    return task.leftover === null ? [] : [{ kind: "leftover", reason: task.leftover }];
  if (task.state === "queued") return queuedHolds(tx, task);

  const holds = [
    ...(worker ? conversationHolds(tx, worker) : []),
    ...jobHolds(tx, subjectOf(task)),
    ...taskNotices.of(tx, task),
    ...listTaskAsks(tx, task.id).map(askHold),
    ...faultHolds(tx, task.id),
  ];
  if (task.state === "working" && !worker?.launch) {
    holds.push(...pendingHolds(tx, task));
    const stuck = holds.length === 0 && answeredTurnHold(tx, task);
    if (stuck) holds.push(stuck);
  }
  return holds;
}

export function describeTask(tx: Tx, task: Task): TaskView {
  const project = getProject(tx, task.project);
  const worker =
    task.session === null || !isOpen(task) ? undefined : getConversation(tx, task.session);
  // An agent may commit after its pull request was merged by hand: that commit is not the merged one.
  const head = task.state === "merged" ? task.published : (task.head?.sha ?? null);
  return {
    id: task.id,
    name: task.name,
    project: project.name,
    state: task.state,
    holds: distinctHolds(holdsOf(tx, task, worker)),
    branch: task.branch,
    base: task.base ?? project.base,
    head,
    merged_sha: task.merged_sha,
    gates: [...(findRevision(tx, task, head)?.verdicts ?? [])],
    priority: task.priority,
    position: positionOf(tx, task),
    armed: (isOpen(task) ? armedBy(tx, task) : task.armed_by) !== null,
    machine: task.machine && getMachine(tx, task.machine).name,
    session: task.session,
    is_running: Boolean(worker?.launch),
    pull: task.pull,
    group: task.heading,
    archived: task.is_archived,
    status_line: task.status_line,
    end_reason: task.end_reason,
    usage: task.usage,
    created_at: task.created_at,
    started_at: task.started_at,
    ended_at: task.ended_at,
  };
}

/** The task as it stands once the call's own consequences have been reconciled. */
export function taskReply(task: Task): (tx: Tx) => { task: TaskView } {
  return (tx) => ({ task: describeTask(tx, getTask(tx, task.id)) });
}
