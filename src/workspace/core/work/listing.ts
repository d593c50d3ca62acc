import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { OPEN_STATES, TaskState } from "../../../contract/views/tasks.ts";
import type { SqlValue } from "../../../storage/sql.ts";
import { sightOf, type Tx } from "../../kernel/index.ts";
import { BAND, QUEUE_BANDS, type Task, tasks } from "../tasks/index.ts";

interface TaskQuery {
  readonly state?: TaskState | "open";
  readonly project?: string;
  readonly includeArchived?: boolean;
  readonly limit: number;
  readonly cursor?: string;
}

function parseCursor(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (/^-?\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new Refusal(
    "invalid_input",
    phrase`\`cursor\` must be the \`next_cursor\` of an earlier page.`,
  );
}

/** Each page is read from an index, so it costs the same however many tasks there are. */
export function pageTasks(tx: Tx, query: TaskQuery): { page: Task[]; next: string | null } {
  const { state, limit } = query;
  const after = parseCursor(query.cursor) ?? -Number.MAX_SAFE_INTEGER;
  const isQueue = state === "queued";
  const keyOf = (task: Task) => (isQueue ? task.place : -task.seq);

  const states = state === undefined ? TaskState.options : state === "open" ? OPEN_STATES : [state];
  const projects = query.project === undefined ? (sightOf(tx) ?? [undefined]) : [query.project];
  const found = projects.flatMap((project) => {
    const narrowed = { ...query, project };
    if (state === undefined && project === undefined)
      return select(tx, narrowed, "seq < ? ORDER BY seq DESC", -after);
    return states.flatMap((each) =>
      each === "queued" && !isQueue
        ? newestQueued(tx, narrowed, after)
        : inState(tx, narrowed, each, after),
    );
  });

  const page = found.sort((a, b) => keyOf(a) - keyOf(b)).slice(0, limit);
  const last = page.at(-1);
  return { page, next: last && found.length > limit ? String(keyOf(last)) : null };
}

function select(tx: Tx, query: TaskQuery, clause: string, ...values: SqlValue[]): Task[] {
  const archived = query.includeArchived ? "" : "NOT is_archived AND";
  const project = query.project === undefined ? [] : [query.project];
  const inProject = project.length > 0 ? "project = ? AND" : "";
  return tasks.list(
    tx,
    `WHERE ${inProject} ${archived} ${clause} LIMIT ?`,
    ...project,
    ...values,
    query.limit + 1,
  );
}

function inState(tx: Tx, query: TaskQuery, state: TaskState, after: number): Task[] {
  return select(tx, query, "state = ? AND place > ? ORDER BY place", state, after);
}

/** The queue is indexed in its own order: a band for each priority, oldest first within it. */
function newestQueued(tx: Tx, query: TaskQuery, after: number): Task[] {
  const clause = "state = 'queued' AND place > ? AND place < ? ORDER BY place DESC";
  return QUEUE_BANDS.flatMap((start) =>
    select(tx, query, clause, start, start + Math.min(-after, BAND)),
  );
}
