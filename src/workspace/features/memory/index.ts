import { contextSections, launchStarted } from "../../core/conversations/index.ts";
import { sessionHalted } from "../../core/sessions/index.ts";
import { defineModule, reconciles } from "../../kernel/index.ts";
import { budgets } from "./budget.ts";
import { chargeInjected, memorySection } from "./injection.ts";
import { readingHandlers } from "./reading.ts";
import { memories, trimJournal } from "./store.ts";
import { writingHandlers } from "./writing.ts";

export const memoryModule = defineModule({
  handlers: [...readingHandlers, ...writingHandlers],
  extensions: [
    contextSections.add(memorySection),
    launchStarted.add(chargeInjected),
    reconciles("housekeeping", trimJournal),
    sessionHalted.add((tx, { conversation, reason }) => {
      if (reason !== "deleted") return;
      budgets.remove(tx, "WHERE session = ?", conversation.id);
      for (const memory of memories.list(tx, "WHERE source = ?", conversation.id)) {
        memories.update(tx, memory, { source_deleted: true });
      }
    }),
  ],
});
