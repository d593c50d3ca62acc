import { phrase } from "../../../contract/phrase.ts";
import type { Hold } from "../../../contract/holds.ts";
import type { Task as TaskView } from "../../../contract/views/tasks.ts";
import {
  distinctHolds,
  faultHolds,
  findPerson,
  holdSaying,
  holdsOn,
  reasonOf,
  type Tx,
} from "../../kernel/index.ts";
import { askHold, listTaskAsks } from "../asks/index.ts";
import { nightArms } from "../bounds/index.ts";
import { getMachine, jobHolds } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { getSession, listTaskSessions, type Session, sessionHolds } from "../sessions/index.ts";
import { getTask, isOpen, subjectOf, type Task } from "../tasks/index.ts";
import { findRevert, outcomeOf } from "./outcomes.ts";
import { positionOf, queuedHolds } from "./queue.ts";
import { needsSecondPerson } from "./requesters.ts";
import { findRevision } from "./revisions.ts";
import { pendingHolds } from "./submission.ts";

/** Why a started task is not moving, as the modules above know it. These only explain. */
export const taskNotices = holdsOn<Task>();

export function armedBy(tx: Tx, task: Task): string | null {
  if (needsSecondPerson(tx, task)) return null;
  return task.armed_by ?? nightArms(tx, task) ?? null;
}

function holdsOf(tx: Tx, task: Task, worker: Session | undefined): Hold[] {
  if (!isOpen(task)) {
    const { leftover } = outcomeOf(tx, task);
    return leftover === null ? [] : [{ kind: "leftover", reason: leftover }];
  }
  if (task.state === "queued") return queuedHolds(tx, task);

  const holds = [
    ...(worker ? sessionHolds(tx, worker) : []),
    ...jobHolds(tx, subjectOf(task)),
    ...helperHolds(tx, task),
    ...taskNotices.of(tx, task),
    ...listTaskAsks(tx, task.id).map((ask) => askHold(tx, ask)),
  ];
  if (task.state === "working" && !worker?.launch) holds.push(...pendingHolds(tx, task));
  return holds;
}

export function describeTask(tx: Tx, task: Task): TaskView {
  const project = getProject(tx, task.project);
  const worker = task.session === null || !isOpen(task) ? undefined : getSession(tx, task.session);
  // An agent may commit after its pull request was merged by hand: that commit is not the merged one.
  const head = task.state === "merged" ? task.published : (task.head?.sha ?? null);
  const undo = findRevert(tx, task);
  return {
    id: task.id,
    name: task.name,
    project: project.name,
    state: task.state,
    holds: distinctHolds([...holdsOf(tx, task, worker), ...faultHolds(tx, [subjectOf(task)])]),
    branch: task.branch,
    base: task.base ?? project.base,
    head,
    merged_sha: task.merged_sha,
    reverted_by: undo ? { id: undo.id, name: undo.name, state: undo.state } : null,
    gates: [...(findRevision(tx, task, head)?.verdicts ?? [])],
    priority: task.priority,
    position: positionOf(tx, task),
    armed: (isOpen(task) ? armedBy(tx, task) : task.armed_by) !== null,
    requested_by: findPerson(tx, task.requested_by)?.name ?? null,
    machine: task.machine && getMachine(tx, task.machine).name,
    session: task.session,
    is_running: Boolean(worker?.launch),
    pull: task.pull,
    issue: task.request.issue ?? null,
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

/** A task waits on its reviewers and its planner as much as on its worker. */
function helperHolds(tx: Tx, task: Task): Hold[] {
  const others = listTaskSessions(tx, task.id).filter(
    ({ id, state }) => id !== task.session && state === "open",
  );
  return others.flatMap((session) =>
    sessionHolds(tx, session).map((hold) =>
      holdSaying(hold.kind, phrase`Its ${session.role} cannot go on. ${reasonOf(hold)}`),
    ),
  );
}
