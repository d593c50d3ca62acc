import type { Tx } from "../../kernel/index.ts";
import { budgets } from "./budget.ts";
import { readingHandlers } from "./reading.ts";
import { memories } from "./store.ts";
import { writingHandlers } from "./writing.ts";

export * from "./injection.ts";
export * from "./store.ts";

export const memoryHandlers = [...readingHandlers, ...writingHandlers];

export function forgetSource(tx: Tx, session: string): void {
  budgets.delete(tx, { session });
  for (const memory of memories.list(tx, "WHERE source = ?", session))
    memories.update(tx, memory, { source_deleted: true });
}
