import type { Output } from "../../../contract/index.ts";
import type { PermissionMode } from "../../../contract/jobs/index.ts";
import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";

export type Item = Output<"create_item">["item"] & { readonly task: string };

export const items = table<Item, "task" | "id">("checklist_items", {
  key: ["task", "id"],
  json: ["verification"],
  flags: ["is_acceptance_criterion"],
});

export function listItems(tx: Tx, task: string): Item[] {
  return items.list(tx, "WHERE task = ? ORDER BY sort_order, id", task);
}

/** Work first, then the criteria, and finalization last. */
export function nextOpenItem(all: readonly Item[]): Item | undefined {
  const stage = (item: Item) =>
    item.role === "finalization" ? 2 : Number(item.is_acceptance_criterion);
  return all.filter(({ status }) => status !== "done").sort((a, b) => stage(a) - stage(b))[0];
}

export interface Loop {
  readonly task: string;
  /** `grooming` is a loop that was asked for at the start, and begins once the checklist is ready. */
  readonly phase: "off" | "grooming" | "running";
  readonly is_ready: boolean;
  readonly session_mode: "per_task" | "continuous";
  /** The worker's own mode, put aside while grooming only reads. */
  readonly permission_mode: PermissionMode | null;
  readonly iterations: number;
  /** Launches in a row in which no item advanced. */
  readonly idle_launches: number;
  /** The turn that the loop has already followed with another. */
  readonly last_turn: string | null;
  readonly stopped_by: "completed" | "stall" | "error" | "user-action" | null;
}

const loops = table<Loop, "task">("loops", {
  key: ["task"],
  flags: ["is_ready"],
  isCached: true,
});

export function findLoop(tx: Tx, task: string | null): Loop | undefined {
  return task === null ? undefined : loops.get(tx, task);
}

export function changeLoop(tx: Tx, task: string, changes: Partial<Loop>): Loop {
  const fresh: Loop = {
    task,
    phase: "off",
    is_ready: false,
    session_mode: "per_task",
    permission_mode: null,
    iterations: 0,
    idle_launches: 0,
    last_turn: null,
    stopped_by: null,
  };
  return loops.put(tx, { ...(findLoop(tx, task) ?? fresh), ...changes });
}

export function isLooping(loop: Loop | undefined): boolean {
  return loop !== undefined && loop.phase !== "off";
}
