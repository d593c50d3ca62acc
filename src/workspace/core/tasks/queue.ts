import { LIMITS } from "../../../contract/limits.ts";
import {
  type Hold,
  holdsOn,
  readSettings,
  record,
  type Tx,
  workspaceHolds,
} from "../../kernel/index.ts";
import {
  getConversation,
  hasPending,
  launchNeeds,
  updateConversation,
} from "../conversations/index.ts";
import {
  jobHolds,
  type LaunchNeeds,
  launchPlacementHolds,
  placeLaunch,
  projectHolds,
} from "../machines/index.ts";
import { getProject, modelFor, splitModel } from "../projects/index.ts";
import { askAboutLostNeeds, edgeHolds, findGroup, findStackParent } from "./graph.ts";
import {
  countRunning,
  getTask,
  isOpen,
  moveTask,
  subjectOf,
  type Task,
  tasks,
  updateTask,
} from "./store.ts";

/** Holds on this one task. It leaves its lane until whoever lifts the hold touches it. */
export const queueHolds = holdsOn<Task>();

/** Holds on every task of a lane. Whoever lifts one touches `queue`. */
export const laneHolds = holdsOn<Task>();

function ownHolds(tx: Tx, task: Task): Hold[] {
  const holds = [...edgeHolds(tx, task), ...queueHolds.of(tx, task)];
  if (task.intake !== null) {
    holds.push(...jobHolds(tx, subjectOf(task)), {
      kind: "intake",
      reason: "A host is fetching its branch.",
    });
  }
  if (task.kind === "milestone" && holds.length === 0) {
    holds.push({ kind: "milestone", reason: "Waiting for `complete_milestone`." });
  }
  return holds;
}

function sharedHolds(tx: Tx, task: Task): Hold[] {
  const holds = [
    ...workspaceHolds.of(tx, "start"),
    ...projectHolds(tx, getProject(tx, task.project)),
    ...laneHolds.of(tx, task),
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
  const lanes = findGroup(tx, task)?.max_running ?? null;
  if (
    lanes !== null &&
    tasks.count(tx, "WHERE has_slot AND group_id = ?", task.group_id) >= lanes
  ) {
    holds.push({ kind: "lanes", reason: `All ${lanes} lanes of its batch are busy.` });
  }
  return holds;
}

function takesSlot(task: Task): boolean {
  return task.kind === "work";
}

/** Nothing, for a task that starts without a turn of its agent. */
function startNeeds(tx: Tx, task: Task): LaunchNeeds | undefined {
  const conversation = task.session === null ? undefined : getConversation(tx, task.session);
  if (!conversation || !hasPending(conversation)) return undefined;
  const needs = launchNeeds(tx, conversation);
  return { ...needs, start: needs.start ?? "new" };
}

/** Everything that `sharedHolds` and placement can depend on. */
export function laneOf(task: Task): string {
  const { project, options, group_id, haste, machine, kind, priority, started_by } = task;
  const { profile } = splitModel(modelFor(options.model, "implement"));
  const isUrgent = priority === "urgent";
  const traits = [
    project,
    kind,
    options.runs_on,
    profile,
    group_id,
    haste,
    machine,
    isUrgent,
    started_by,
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
  return placement.length > 0
    ? placement
    : [{ kind: "queue", reason: "Waiting its turn in the queue." }];
}

/** Puts a queued task in its lane, or takes it out while it has holds of its own. */
export function reconcileQueued(tx: Tx, task: Task): void {
  const isHeld = ownHolds(tx, task).length > 0;
  if (isHeld) askAboutLostNeeds(tx, task);
  const lane = isHeld ? null : laneOf(task);
  if (lane !== task.lane) updateTask(tx, task, { lane });
  if (lane !== null) tx.touch("queue");
}

/** The first task of each lane: a thousand tasks that wait for an absent Mac cost one look. */
function listLaneHeads(tx: Tx): Task[] {
  const heads: Task[] = [];
  for (let lane = ""; ; ) {
    const id = tasks.pick(tx, "id", "WHERE lane > ? ORDER BY lane, place LIMIT 1", lane);
    const head = id === undefined ? undefined : getTask(tx, id);
    if (!head?.lane) break;
    heads.push(head);
    lane = head.lane;
  }
  const rank = (task: Task) => Number(task.haste === null);
  return heads.sort((a, b) => rank(a) - rank(b) || a.place - b.place);
}

/** Admits one task, and comes back once that task has taken its slot. */
export function reconcileQueue(tx: Tx): void {
  for (const task of listLaneHeads(tx)) {
    if (sharedHolds(tx, task).length > 0) continue;
    const needs = startNeeds(tx, task);
    const machine = needs && placeLaunch(tx, needs);
    if (needs && !machine) continue;

    if (ownHolds(tx, task).length > 0) updateTask(tx, task, { lane: null });
    else admit(tx, task, machine?.id ?? task.machine);
    tx.touch("queue");
    return;
  }
}

function admit(tx: Tx, task: Task, machine: string | null): void {
  const parent = task.started_at === null ? findStackParent(tx, task) : undefined;
  const stackedOn = parent && isOpen(parent) ? parent.branch : (parent?.base ?? undefined);
  moveTask(tx, task, "working", {
    machine,
    ...(parent?.published && isOpen(parent) && { forks: [parent.published] }),
    base: stackedOn ?? task.base ?? getProject(tx, task.project).base,
    has_slot: takesSlot(task),
    started_at: task.started_at ?? tx.now,
  });
  if (task.session !== null) updateConversation(tx, task.session, { state: "open" });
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
  if (task.session !== null) updateConversation(tx, task.session, { state: "dormant" });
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
