import { table } from "../../../storage/table.ts";
import { getTask, type Task } from "../../core/tasks/index.ts";
import type { Tx } from "../../kernel/index.ts";

/** One of several tasks that try the same work. A unique index lets one of them be chosen. */
export interface Attempt {
  readonly task: string;
  readonly contest: string;
  /** From 1. */
  readonly number: number;
  /** Why it was chosen. Only a chosen attempt may land. */
  readonly chosen_for: string | null;
}

export const attempts = table<Attempt, "task">("attempts", { key: ["task"], isCached: true });

export interface Entrant extends Attempt {
  readonly of: Task;
}

/** All the attempts at a task's work, itself among them. None for a task that is tried once. */
export function listEntrants(tx: Tx, { id }: Task): Entrant[] {
  const own = attempts.get(tx, id);
  const all = own ? attempts.list(tx, "WHERE contest = ? ORDER BY number", own.contest) : [];
  return all.map((attempt) => ({ ...attempt, of: getTask(tx, attempt.task) }));
}

export function enterContest(tx: Tx, tried: readonly Task[]): void {
  for (const [index, { id }] of tried.entries())
    attempts.insert(tx, {
      task: id,
      contest: tried[0]?.id ?? id,
      number: index + 1,
      chosen_for: null,
    });
}
