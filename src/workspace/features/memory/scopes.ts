import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { findProject, listProjects } from "../../core/projects/index.ts";
import { findTask, listStartedTasks } from "../../core/tasks/index.ts";
import { callerOf, notFound, sees, type Target, type Tx } from "../../kernel/index.ts";
import { type Memory, memories, type Summary } from "./store.ts";

export interface Scope {
  readonly id: string;
  readonly level: "workspace" | "project" | "task";
  readonly name: string;
}

const TASK_SCOPES_LISTED = 100;

/** Narrowest first. */
export function scopeIdsOf({
  task,
  project,
}: {
  task?: string | null;
  project?: string | null;
}): string[] {
  return [
    ...(task ? [`task:${task}`] : []),
    ...(project ? [`project:${project}`] : []),
    "workspace",
  ];
}

function findScope(tx: Tx, id: string): Scope | undefined {
  if (id === "workspace") return { id, level: id, name: tx.ports.workspace };
  const [, level, owner = ""] = /^(project|task):(\w+)$/.exec(id) ?? [];
  if (level !== "project" && level !== "task") return undefined;
  const name = (level === "project" ? findProject(tx, owner) : findTask(tx, owner))?.name;
  return name === undefined ? undefined : { id, level, name };
}

export function scopeName(tx: Tx, id: string): string {
  return id === "workspace" ? "Workspace" : (findScope(tx, id)?.name ?? id);
}

export function summarize(
  tx: Tx,
  { body: _body, folded: _folded, source: _source, ...summary }: Memory,
): Summary {
  return { ...summary, scope_name: scopeName(tx, summary.scope_id) };
}

/** The scopes that the caller sees: for a launch, those of its own work. Null is all. */
export function confinedTo(tx: Tx): string[] | null {
  const caller = callerOf(tx);
  if (caller.launch !== undefined) return scopeIdsOf(caller);
  if (caller.sight === null) return null;
  const used = "SELECT DISTINCT scope_id FROM memories";
  return tx.sql
    .all<{ scope_id: string }>(used)
    .map(({ scope_id }) => scope_id)
    .filter((id) => isVisible(tx, id));
}

export function listScopes(tx: Tx): Scope[] {
  const used =
    "SELECT DISTINCT scope_id FROM memories WHERE scope_id > 'task:' AND scope_id < 'task;' LIMIT ?";
  const caller = callerOf(tx);
  const ids =
    caller.launch !== undefined
      ? scopeIdsOf(caller).toReversed()
      : [
          "workspace",
          ...listProjects(tx).map(({ id }) => `project:${id}`),
          ...listStartedTasks(tx, TASK_SCOPES_LISTED).map(({ id }) => `task:${id}`),
          ...tx.sql
            .all<{ scope_id: string }>(used, TASK_SCOPES_LISTED)
            .map(({ scope_id }) => scope_id),
        ];
  return [...new Set(ids)]
    .filter((id) => isVisible(tx, id))
    .flatMap((id) => findScope(tx, id) ?? []);
}

export function isVisible(tx: Tx, scope_id: string): boolean {
  const caller = callerOf(tx);
  if (caller.launch !== undefined) return scopeIdsOf(caller).includes(scope_id);
  return sees(tx, projectOfScope(tx, scope_id));
}

function projectOfScope(tx: Tx, scope_id: string): string | undefined {
  const [level, id = ""] = scope_id.split(":");
  return level === "task" ? findTask(tx, id)?.project : id || undefined;
}

export function scopeTarget(tx: Tx, { scope_id }: { scope_id: string }): Target<Scope> {
  const scope = findScope(tx, scope_id);
  if (!scope || !(scope.level === "workspace" || sees(tx, projectOfScope(tx, scope_id))))
    throw notFound(phrase`There is no such scope. \`list_memory_scopes\` gives their ids.`);
  const task = scope.level === "task" ? scope_id.slice("task:".length) : null;
  if (isVisible(tx, scope_id)) return { value: scope, task, heedsSight: true };
  throw new Refusal(
    "forbidden",
    phrase`That scope belongs to other work. \`list_memory_scopes\` shows yours.`,
  );
}

export function memoryTarget(tx: Tx, { id }: { id: string }): Target<Memory> {
  const memory = memories.get(tx, id);
  if (memory && isVisible(tx, memory.scope_id)) return { value: memory, heedsSight: true };
  throw notFound(phrase`You can see no memory with that id. \`list_memories\` gives the ids.`);
}
