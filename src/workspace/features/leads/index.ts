import type { Hold } from "../../../contract/holds.ts";
import type { Session } from "../../core/sessions/index.ts";
import type { Tx } from "../../kernel/index.ts";
import { directionHandlers } from "./direction.ts";
import { lifeHandlers } from "./handlers.ts";
import { isDue } from "./lifecycle.ts";
import { findLeadOf } from "./store.ts";

export * from "./area.ts";
export * from "./brief.ts";
export * from "./events.ts";
export * from "./lifecycle.ts";

/** Keeps the old session from taking one more turn in the moment before it is replaced. */
export function freshStartHold(tx: Tx, session: Session): Hold | undefined {
  const lead = session.role === "lead" ? findLeadOf(tx, session.id) : undefined;
  return lead && isDue(lead, session)
    ? { kind: "fresh_start", reason: "It is starting afresh." }
    : undefined;
}

export const leadHandlers = [...lifeHandlers, ...directionHandlers];
