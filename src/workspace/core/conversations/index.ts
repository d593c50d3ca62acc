import { defineModule, reconciles } from "../../kernel/index.ts";
import { usageReported } from "../machines/index.ts";
import { reconcileConversation, reconcileSlots, touchHeldConversations } from "./reconcile.ts";
import { reconcileBudgets, recordUsage } from "./spending.ts";
import { handleAppendTranscript } from "./transcript.ts";

export * from "./ending.ts";
export * from "./inbox.ts";
export * from "./launching.ts";
export { briefSections, contextSections, sharedRules } from "./prompt.ts";
export { conversationHolds, holdsBeforePlacement, launchHolds } from "./reconcile.ts";
export { budgetLeft, budgetsLeft, spent } from "./spending.ts";
export * from "./store.ts";
export { type ItemRange, itemAsText, itemsAppended, mergeItems, readErrand } from "./transcript.ts";
export * from "./view.ts";

export const conversationsModule = defineModule({
  handlers: [handleAppendTranscript],
  extensions: [
    reconciles("conversation", reconcileConversation),
    reconciles("slots", reconcileSlots),
    reconciles("budgets", reconcileBudgets),
    reconciles("everything", reconcileBudgets),
    usageReported.add(recordUsage),
    reconciles("everything", touchHeldConversations),
  ],
});
