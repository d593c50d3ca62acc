import type { Hold } from "../../../contract/holds.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { phrase } from "../../../contract/phrase.ts";
import {
  faultHolds,
  findHold,
  holdSaying,
  holdsOn,
  logDecision,
  readSettings,
  record,
  type Tx,
} from "../../kernel/index.ts";
import { workspaceHolds } from "../bounds/index.ts";
import {
  jobHolds,
  type LaunchNeeds,
  launchPlacementHolds,
  placeLaunch,
  projectHolds,
} from "../machines/index.ts";
import { getProject, modelFor, splitModel } from "../projects/index.ts";
import {
  closeSession,
  getSession,
  hasPending,
  launchNeeds,
  updateSession,
} from "../sessions/index.ts";
import {
  countRunning,
  getTask,
  isOpen,
  listStartedTasks,
  moveTask,
  subjectOf,
  type Task,
  tasks,
  updateTask,
} from "../tasks/index.ts";
import { admitStart, brakeHolds, countStart, isUnderBrakes } from "./brakes.ts";
import { askAboutLostNeeds, edgeHolds, findStackParent } from "./graph.ts";

/** Holds on this one task. It leaves its bucket until whoever lifts the hold touches it. */
export const queueHolds = holdsOn<Task>();

/** Holds on every task of a bucket. Whoever lifts one touches `queue`. */
export const bucketHolds = holdsOn<Task>();

function ownHolds(tx: Tx, task: Task): Hold[] {
  const holds = [...edgeHolds(tx, task), ...queueHolds.of(tx, task)];
  if (task.intake !== null) {
    holds.push(...jobHolds(tx, subjectOf(task)), {
      kind: "intake",
      reason: "A host is fetching its branch.",
    });
  }
  if (task.kind === "milestone" && holds.length === 0) {
    holds.push(holdSaying("milestone", phrase`Waiting for \`complete_milestone\`.`));
  }
  return holds;
}

function sharedHolds(tx: Tx, task: Task): Hold[] {
  const holds = [
    ...workspaceHolds(tx, "start"),
    ...projectHolds(tx, getProject(tx, task.project)),
    ...brakeHolds(tx, task),
    ...bucketHolds.of(tx, task),
  ];
  const limit = readSettings(tx).max_running_tasks;
  if (
    limit !== null &&
    takesSlot(task) &&
    task.haste === null &&
    countRunning(tx, limit) >= limit
  ) {
    holds.push({ kind: "limit", reason: `The limit of ${limit} running tasks is reached.` });
  }
  return holds;
}

function takesSlot(task: Task): boolean {
  return task.kind === "work";
}

/** Nothing, for a task that starts without a turn of its agent. */
function startNeeds(tx: Tx, task: Task): LaunchNeeds | undefined {
  const session = task.session === null ? undefined : getSession(tx, task.session);
  if (!session || !hasPending(session)) return undefined;
  const needs = launchNeeds(tx, session);
  return { ...needs, start: needs.start ?? "new" };
}

/** Everything that `sharedHolds` and placement can depend on. */
export function bucketOf(task: Task, needs?: LaunchNeeds): string {
  const { project, request, model, series, haste, machine, kind, priority, started_by } = task;
  const { profile } = splitModel(modelFor(model, "implement"));
  const isUrgent = priority === "urgent";
  const traits = [
    project,
    kind,
    request.runs_on,
    profile,
    series,
    haste,
    machine,
    isUrgent,
    started_by,
    needs?.lasting ?? false,
  ];
  // One that has a head may need no agent, or another profile than it was given.
  return JSON.stringify(task.head === null && task.started_at === null ? traits : [task.id]);
}

export function queuedHolds(tx: Tx, task: Task): Hold[] {
  const own = ownHolds(tx, task);
  const shared = sharedHolds(tx, task);
  if (own.length > 0 || shared.length > 0) return [...own, ...shared];

  const needs = startNeeds(tx, task);
  const placement = needs ? launchPlacementHolds(tx, needs) : [];
  if (placement.length > 0) return placement;
  const faults = faultHolds(tx, [subjectOf(task), { kind: "queue", id: "" }]);
  return faults.length > 0 ? faults : [{ kind: "queue", reason: "Waiting its turn in the queue." }];
}

/** Puts a queued task in its bucket, or takes it out while it has holds of its own. */
export function placeInQueue(tx: Tx, task: Task): void {
  const isHeld = ownHolds(tx, task).length > 0;
  if (isHeld) askAboutLostNeeds(tx, task);
  const bucket = isHeld ? null : bucketOf(task, startNeeds(tx, task));
  if (bucket !== task.bucket) updateTask(tx, task, { bucket });
  if (bucket !== null) tx.touch("queue");
}

/** The first task of each bucket: a thousand tasks that wait for an absent Mac cost one look. */
function listBucketHeads(tx: Tx): Task[] {
  const heads: Task[] = [];
  for (let bucket = ""; ; ) {
    const id = tasks.pick(tx, "id", "WHERE bucket > ? ORDER BY bucket, place LIMIT 1", bucket);
    const head = id === undefined ? undefined : getTask(tx, id);
    if (!head?.bucket) break;
    heads.push(head);
    bucket = head.bucket;
  }
  const rank = (task: Task) => Number(task.haste === null);
  return heads.sort((a, b) => rank(a) - rank(b) || a.place - b.place);
}

/** The queued tasks that lack only a machine, by bucket, as far as the running limit has room. */
export function listStartable(tx: Tx): { needs: LaunchNeeds; count: number }[] {
  const limit = readSettings(tx).max_running_tasks;
  let room = limit === null ? Number.POSITIVE_INFINITY : limit - countRunning(tx, limit);
  return listBucketHeads(tx).flatMap((task) => {
    const needs = sharedHolds(tx, task).length === 0 ? startNeeds(tx, task) : undefined;
    if (!needs) return [];
    const queued = tasks.count(tx, "WHERE bucket = ?", task.bucket);
    const count = task.haste === null ? Math.min(queued, Math.max(0, room)) : queued;
    room -= count;
    return { needs, count };
  });
}

/** Where it would start, if the workspace and a machine let it. It may need no machine. */
function placeStart(tx: Tx, task: Task): { machine: string | null } | undefined {
  if (sharedHolds(tx, task).length > 0) return undefined;
  const needs = startNeeds(tx, task);
  const machine = needs && placeLaunch(tx, needs);
  return needs && !machine ? undefined : { machine: machine?.id ?? task.machine };
}

/** Admits one task, and comes back once that task has taken its slot. */
export function admitNext(tx: Tx): void {
  for (const task of listBucketHeads(tx)) {
    const place = placeStart(tx, task);
    if (!place) continue;

    if (ownHolds(tx, task).length > 0) updateTask(tx, task, { bucket: null });
    else admit(tx, task, place.machine);
    tx.touch("queue");
    return;
  }
}

/** Starts it past the running limit, load and `after`. If anything else holds it, nothing changes. */
export function forceStart(tx: Tx, task: Task, reason: string): void {
  const skipped = queuedHolds(tx, task).filter((hold) => findHold([hold], "load", "slot", "after"));
  // Placement reads the task's row, so the force is tried there.
  const forced = updateTask(tx, task, { haste: "forced" });
  const place = ownHolds(tx, forced).length === 0 ? placeStart(tx, forced) : undefined;
  if (!place) return void updateTask(tx, forced, { haste: task.haste });

  if (!isUnderBrakes(task)) admitStart(tx, task.name);
  const pastLimit = describePastLimit(tx, task);
  if (pastLimit !== undefined) logDecision(tx, `${pastLimit}: ${reason}`);
  if (pastLimit === undefined || skipped.length > 0) {
    const past = skipped.map((hold) => ` Skipped: ${hold.reason}`).join("");
    logDecision(tx, `Forced the start of ${task.name}: ${reason}${past}`);
  }
  admit(tx, forced, place.machine);
}

function describePastLimit(tx: Tx, task: Task): string | undefined {
  const limit = readSettings(tx).max_running_tasks;
  const running = limit === null ? 0 : countRunning(tx, -1);
  if (limit === null || running < limit || !takesSlot(task)) return undefined;
  return `Started ${task.name} past the running limit (${running}/${limit} running)`;
}

/** A task that was added with `now` may wait for other things first, so it is logged as it starts. */
function logHaste(tx: Tx, task: Task): void {
  const { now } = task.request;
  if (!now || task.haste !== "now" || task.started_at !== null) return;
  const pastLimit = describePastLimit(tx, task);
  if (pastLimit !== undefined) logDecision(tx, `${pastLimit}: ${now.reason}`, now.lead, now.by);
}

function admit(tx: Tx, task: Task, machine: string | null): void {
  logHaste(tx, task);
  if (task.request.issue && task.started_at === null) countStart(tx);
  const parent = task.started_at === null ? findStackParent(tx, task) : undefined;
  const stackedOn = parent && isOpen(parent) ? parent.branch : (parent?.base ?? undefined);
  moveTask(tx, task, "working", {
    machine,
    ...(parent?.published && isOpen(parent) && { forks: [parent.published] }),
    base: stackedOn ?? task.base ?? getProject(tx, task.project).base,
    has_slot: takesSlot(task),
    started_at: task.started_at ?? tx.now,
  });
  if (task.session !== null) updateSession(tx, task.session, { state: "open" });
  record(tx, "task_started", `${task.name} ${task.started_at === null ? "started" : "resumed"}.`, {
    task: task.id,
  });
}

export function releaseSlot(tx: Tx, task: Task): Task {
  if (!task.has_slot) return task;
  tx.touch("queue");
  return updateTask(tx, task, { has_slot: false });
}

/** A started task that gave its slot back waits for one again, ahead of new tasks. */
export function requeue(tx: Tx, task: Task, haste: Task["haste"]): Task {
  if (task.session !== null) updateSession(tx, task.session, { state: "dormant" });
  return moveTask(tx, releaseSlot(tx, task), "queued", { haste });
}

/** Counts no further than the limit, and asks the same question for every task that is past it. */
export function positionOf(tx: Tx, task: Task): number | null {
  if (task.state !== "queued") return null;
  const clause = "WHERE state = 'queued' ORDER BY place LIMIT 1 OFFSET ?";
  const last = tasks.pick(tx, "place", clause, LIMITS.queue_positions - 1);
  if (last !== undefined && task.place > last) return null;
  return tasks.count(tx, "WHERE state = 'queued' AND place <= ?", task.place);
}

/** Queued tasks are left out, however many there are: the queue looks at their buckets. */
export function touchTasks(tx: Tx): void {
  const awaitingHost = tasks.list(tx, "WHERE intake IS NOT NULL AND state = 'queued'");
  for (const { id } of [...listStartedTasks(tx), ...awaitingHost]) tx.touch("task", id);
}

/** It does no work of its own any more, and waits for other tasks to do it. */
export function becomeMilestone(tx: Tx, task: Task): void {
  requeue(tx, updateTask(tx, task, { kind: "milestone" }), null);
  if (task.session !== null) closeSession(tx, task.session);
}
