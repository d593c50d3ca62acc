import type { Model, Priority } from "../../../contract/fields.ts";
import type {
  Commit,
  Pull,
  ResultOf,
  SpecOf,
  WorktreeState,
} from "../../../contract/jobs/index.ts";
import { Usage } from "../../../contract/usage.ts";
import { type GateName, OPEN_STATES, type TaskState } from "../../../contract/views/tasks.ts";
import type { SqlValue } from "../../../storage/sql.ts";
import { table } from "../../../storage/table.ts";
import {
  addToCounter,
  assertFound,
  inSight,
  isInSight,
  readCounter,
  sees,
  sightOf,
  sightOfAgent,
  type Subject,
  type Tx,
} from "../../kernel/index.ts";

/** What was asked for when the task was added. It never changes. */
export interface TaskRequest {
  /** Its name was given to it, and may be published. One that was made from a prompt may not. */
  readonly has_public_name?: boolean;
  readonly description?: string;
  readonly scope?: readonly string[];
  /** A machine's name or label, or `mac`. */
  readonly runs_on?: string;
  readonly skip_setup?: boolean;
  /** The commit of the user's own checkout that it starts from. */
  readonly from?: string;
  /** It must add a test that fails without its change. */
  readonly prove?: boolean;
  /** Who wants it started past the running limit, and why. */
  readonly now?: { reason: string; by: string; lead: string | null };
  /** What its `series` is. */
  readonly part_of?: "batch" | "stack";
  /** The labelled issue that it was made from. */
  readonly issue?: { reference: string; url: string };
  /** The reference of the issue that its card was imported from. */
  readonly card_issue?: string;
  /** The card that its diff must fit. */
  readonly card?: string;
  /** These replace the project's, for a task that lands somewhere other than its base. */
  readonly check?: { command: string; timeout_ms: number };
  readonly method?: SpecOf<"build">["method"];
  readonly gates_off?: readonly GateName[];
  /** It lands by git alone, even where the project has a forge. */
  readonly has_no_pull?: boolean;
  /** Its branch was there before it, and is not Sluice's to delete. */
  readonly keeps_branch?: boolean;
  readonly progress?: { file: string; stall_ms: number };
  /** It is meant to mend a red base, so the base's failure is its own. */
  readonly is_repair?: boolean;
}

/** What a host must fetch or make before the task can leave the queue. */
export type Intake =
  | { readonly kind: "base" }
  | { readonly kind: "new_branch" }
  | { readonly kind: "branch" }
  | { readonly kind: "pull"; readonly number: number }
  | { readonly kind: "revert"; readonly before: string; readonly after: string };

export type HeldPush = Extract<ResultOf<"publish">["outcome"], { state: "flawed" | "refused" }>;

/** The agent's last turn that ended well. */
export interface Turn {
  readonly id: string;
  readonly reply: string;
  readonly has_changes: boolean;
  readonly uncommitted: WorktreeState["uncommitted"];
  readonly ignored?: readonly string[];
  /** The rest is not known until a host has collected its worktree. */
  readonly needs_collecting?: boolean;
  /** The task was finished by hand, so its agent gets no further turn unasked. */
  readonly is_last?: boolean;
  /** No agent ended it: someone reset the branch. */
  readonly was_reset?: boolean;
  /** Why its head was not pushed. */
  readonly held?: HeldPush;
}

export interface Task {
  readonly seq: number;
  readonly id: string;
  readonly name: string;
  readonly project: string;
  /** An `external` pull request has no agent; a `milestone` has no work. */
  readonly kind: "work" | "external" | "milestone";
  readonly state: TaskState;
  readonly request: TaskRequest;
  readonly model: Model | null;
  /** The batch or stack that it was added with. */
  readonly series: string | null;
  /** The role of whoever started it. */
  readonly started_by: string;
  /** The id of the person who asked for it. */
  readonly requested_by: string | null;

  readonly priority: Priority;
  /** Its order within its state: queue order while queued, else newest first. */
  readonly place: number;
  /** Queued tasks that the same things hold share a bucket. Null when it has holds of its own. */
  readonly bucket: string | null;
  /** It starts past the running limit; when `forced`, past load and `after` too. */
  readonly haste: "now" | "forced" | null;
  /** It counts toward the running limit. */
  readonly has_slot: boolean;
  readonly intake: Intake | null;

  readonly session: string | null;
  /** The session whose first message is its prompt. */
  readonly first_session: string | null;
  /** Where its worktree is, and everywhere it has been. */
  readonly machine: string | null;
  readonly machines: readonly string[];
  readonly turn: Turn | null;
  readonly commit_refusals: number;
  /** How often its head has been kept from the remote since one was last pushed. */
  readonly push_refusals: number;
  readonly base: string | null;
  /** The project's new base, which it is about to follow. */
  readonly next_base: string | null;
  /** The commits of its base that it has been built on. */
  readonly forks: readonly string[];
  readonly branch: string;
  readonly head: Commit | null;
  /** Where the last launch left the worktree. */
  readonly left_at: string | null;
  /** The tip of its branch that the worktree has taken in. */
  readonly synced: string | null;
  readonly checkpoints: readonly Commit[];
  readonly receive_base: boolean;
  /** The commit being pushed to its branch, and the one that the branch holds. */
  readonly publishing: Commit | null;
  readonly published: string | null;
  readonly refresh: Pick<SpecOf<"refresh">, "method"> | null;
  readonly pull: Pull | null;
  readonly pull_number: number | null;
  /** The title of a pull request that was there before it. */
  readonly pull_title: string | null;

  readonly armed_by: string | null;
  readonly armed_at: number | null;
  /** It was disarmed by hand, so a night does not arm it. */
  readonly is_disarmed: boolean;
  /** Its landing may be moving the base this instant, so nothing may change it. */
  readonly is_committing: boolean;
  readonly merged_sha: string | null;

  readonly end_reason: string | null;

  readonly heading: string | null;
  readonly is_archived: boolean;
  readonly status_line: string | null;
  readonly usage: Usage;
  readonly created_at: number;
  readonly started_at: number | null;
  readonly ended_at: number | null;
}

export const tasks = table<Task, "id">("tasks", {
  key: ["id"],
  json: [
    "request",
    "model",
    "intake",
    "machines",
    "turn",
    "head",
    "forks",
    "checkpoints",
    "publishing",
    "refresh",
    "pull",

    "usage",
  ],
  flags: ["has_slot", "receive_base", "is_disarmed", "is_committing", "is_archived"],
  isCached: true,
});

export function findTask(tx: Tx, id: string): Task | undefined {
  return tasks.get(tx, id);
}

export function getTask(tx: Tx, id: string): Task {
  return assertFound(findTask(tx, id), `task ${id}`);
}

export type TaskChanges = Partial<
  Omit<Task, "seq" | "id" | "project" | "request" | "series" | "state">
>;

export function insertTask(tx: Tx, task: Task): Task {
  addToCounter(tx, "tasks:queued", 1);
  return tasks.insert(tx, task);
}

export function updateTask(tx: Tx, task: Task, changes: TaskChanges): Task {
  return tasks.update(tx, task, changes);
}

const PRIORITY_RANK: Record<Priority, number> = {
  urgent: 0,
  blocking: 1,
  normal: 2,
  background: 3,
};
export const BAND = 2 ** 40;
export const QUEUE_BANDS = Array.from({ length: 8 }, (_, band) => band * BAND);

/** Within a priority, tasks back from a pause go first, then the oldest. */
export function placeOf(task: Pick<Task, "seq" | "state" | "priority" | "started_at">): number {
  if (task.state !== "queued") return -task.seq;
  return (PRIORITY_RANK[task.priority] * 2 + Number(task.started_at === null)) * BAND + task.seq;
}

/** The only way to change a task's state, so that its order and the totals follow. */
export function moveTask(tx: Tx, task: Task, state: TaskState, changes: TaskChanges = {}): Task {
  const before = getTask(tx, task.id);
  if (before.state === state) return updateTask(tx, task, changes);

  addToCounter(tx, `tasks:${before.state}`, -1);
  addToCounter(tx, `tasks:${state}`, 1);
  tx.touch("task", task.id);
  const moved = { ...before, ...changes, state };
  if (before.state === "landing" || state === "landing") tx.touch("line", lineOf(before));
  const bucket = before.bucket === null ? undefined : null;
  return tasks.update(tx, task, { ...changes, state, bucket, place: placeOf(moved) });
}

export function isOpen(task: Task): boolean {
  return task.ended_at === null;
}

export function isSubmitted(task: Task): boolean {
  return task.state === "gating" || task.state === "landing";
}

export function subjectOf(task: Task): Subject {
  return { kind: "task", id: task.id };
}

/** Names the queue of landings for one base of one project. A branch name has no space. */
export function lineOf(task: Pick<Task, "project" | "base">): string {
  return `${task.project} ${task.base}`;
}

export function baseOf(task: Task): string {
  return assertFound(task.base, "a started task's base");
}

export function listProjectTasks(tx: Tx, project: string, state: TaskState, limit: number): Task[] {
  const clause = "WHERE project = ? AND state = ? ORDER BY place DESC LIMIT ?";
  return tasks.list(tx, clause, project, state, limit);
}

/** Those that the caller may see. */
export function listStartedTasks(tx: Tx, limit: number = -1): Task[] {
  const clause = `WHERE state IN ('working', 'gating', 'landing') AND ${inSight(tx)} LIMIT ?`;
  return tasks.list(tx, clause, limit);
}

/** The condition's values are numbered from `?3`. */
export function findOpenTask(
  tx: Tx,
  project: string,
  condition: string,
  ...values: SqlValue[]
): Task | undefined {
  const clause = `WHERE project = ? AND state = ? AND (${condition})`;
  return OPEN_STATES.map((state) => tasks.find(tx, clause, project, state, ...values)).find(
    Boolean,
  );
}

export function hasOpenTasks(tx: Tx, project: string): boolean {
  return OPEN_STATES.some((state) => listProjectTasks(tx, project, state, 1).length > 0);
}

/** Counts no further than `limit`, so the cost does not grow with the workspace. */
export function countRunning(tx: Tx, limit: number): number {
  return tasks.count(tx, "WHERE has_slot LIMIT ?", limit);
}

export function countTasks(tx: Tx): Record<TaskState, number> {
  const count = (state: TaskState) =>
    sightOf(tx) === null
      ? readCounter(tx, `tasks:${state}`)
      : tasks.count(tx, `WHERE ${inSight(tx)} AND state = ?`, state);
  return {
    queued: count("queued"),
    working: count("working"),
    gating: count("gating"),
    landing: count("landing"),
    merged: count("merged"),
    done: count("done"),
    dropped: count("dropped"),
    failed: count("failed"),
  };
}

export function taskOf(tx: Tx, { task }: { task: string | null }): Task {
  return getTask(tx, assertFound(task, "a task"));
}

const UNSEEN_TASK = "a task in another project";

/** For naming a task that need not be in the same project as what the caller asked about. */
export function shownName(tx: Tx, { name, project }: Task): string {
  return sees(tx, project) ? name : UNSEEN_TASK;
}

/** For a text that is stored with `project`, and read by people who may see no other. */
export function nameWithin(tx: Tx, project: string, task: Task): string {
  return isInSight(sightOfAgent(tx, project), task.project) ? task.name : UNSEEN_TASK;
}
