import { table } from "../../../storage/table.ts";
import { checkLimit, type Tx } from "../../kernel/index.ts";
import type { Task } from "../tasks/index.ts";

const amendments = table<{ task: string; number: number; text: string }, "task" | "number">(
  "amendments",
  { key: ["task", "number"], isCached: true },
);

/** What was added to a task's prompt later. */
export function listAmendments(tx: Tx, task: Task): string[] {
  return amendments.list(tx, "WHERE task = ? ORDER BY number", task.id).map(({ text }) => text);
}

export function amendScope(tx: Tx, task: Task, text: string): void {
  const number = listAmendments(tx, task).length;
  checkLimit("scope_changes", number, "Start a new task.");
  amendments.insert(tx, { task: task.id, number, text });
}
export function scopeChangesOf(tx: Tx, task: Task): string | undefined {
  const changes = listAmendments(tx, task);
  if (changes.length === 0) return undefined;
  return `The task was later amended:\n${changes.map((change) => `- ${change}`).join("\n")}`;
}
