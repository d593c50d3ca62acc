import type { Receipt } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";
import { getTask, isOpen, type Task } from "../tasks/index.ts";

/** What became of a task. It has a row only once it has ended. */
interface TaskOutcome {
  readonly task: string;
  readonly receipt: Receipt | null;
  /** It ended `done` because its base had all of its change, so what needs it may start. */
  readonly is_redundant: boolean;
  /** The steps of tidying up that are done, and what they left. */
  readonly tidied: readonly string[];
  readonly leftover: string | null;
  /** The latest task that was started to undo its merge. */
  readonly reverted_by: string | null;
}

export const outcomes = table<TaskOutcome, "task">("task_outcomes", {
  key: ["task"],
  json: ["receipt", "tidied"],
  flags: ["is_redundant"],
  isCached: true,
});

export function outcomeOf(tx: Tx, task: Task): TaskOutcome {
  const stored = isOpen(task) ? undefined : outcomes.get(tx, task.id);
  return (
    stored ?? {
      task: task.id,
      receipt: null,
      is_redundant: false,
      tidied: [],
      leftover: null,
      reverted_by: null,
    }
  );
}

export function noteOutcome(tx: Tx, task: Task, more: Partial<TaskOutcome>): void {
  outcomes.put(tx, { ...outcomeOf(tx, task), ...more });
}

/** The task that is undoing its merge, or has done so. One that was given up does not count. */
export function findRevert(tx: Tx, task: Task): Task | undefined {
  const { reverted_by } = outcomeOf(tx, task);
  if (reverted_by === null) return undefined;
  const undo = getTask(tx, reverted_by);
  const stands = isOpen(undo) || undo.state === "merged" || outcomeOf(tx, undo).is_redundant;
  return stands ? undo : undefined;
}

/** Whether it was a revert, and the same merge has been given another since. */
export function isReplacedRevert(tx: Tx, { id, request }: Task): boolean {
  const sha = /^This reverts (\w+)\./.exec(request.description ?? "")?.[1];
  const clause = "WHERE reverted_by != ? AND receipt ->> 'merged_sha' = ?";
  return sha !== undefined && outcomes.find(tx, clause, id, sha) !== undefined;
}
