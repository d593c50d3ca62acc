import type { Hold } from "../../../contract/holds.ts";
import { type Conversation } from "../../core/conversations/index.ts";
import { type Tx } from "../../kernel/index.ts";
import { directionHandlers } from "./direction.ts";
import { lifeHandlers } from "./handlers.ts";
import { isDue } from "./lifecycle.ts";
import { findLeadOf } from "./store.ts";

export * from "./area.ts";
export * from "./brief.ts";
export * from "./events.ts";
export * from "./lifecycle.ts";

/** Keeps the old conversation from taking one more turn in the moment before it is replaced. */
export function freshStartHold(tx: Tx, conversation: Conversation): Hold | undefined {
  const lead = conversation.role === "lead" ? findLeadOf(tx, conversation.id) : undefined;
  return lead && isDue(lead, conversation)
    ? { kind: "fresh_start", reason: "It is starting afresh." }
    : undefined;
}

export const leadHandlers = [...lifeHandlers, ...directionHandlers];
