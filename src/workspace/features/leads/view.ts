import { describeSession, getSession } from "../../core/sessions/index.ts";
import { assertFound, type Tx } from "../../kernel/index.ts";
import { type Lead, leads, namedArea, type Pin } from "./store.ts";

export function describePins(pins: readonly Pin[]) {
  return pins.map(({ id, text, item, at }) => ({ id, text, item, at }));
}

export function describeLead(tx: Tx, lead: Lead) {
  const { id, kind, charter, memo } = lead;
  return {
    id,
    kind,
    memo,
    ...charter,
    area: namedArea(tx, lead),
    session: describeSession(tx, getSession(tx, lead.session)),
    earlier_sessions: [...lead.earlier_sessions],
    pins: describePins(lead.pins),
    proposals: describePins(lead.proposals),
  };
}

export function leadReply({ id }: Lead) {
  return (tx: Tx) => ({
    lead: describeLead(tx, assertFound(leads.find(tx, "WHERE id = ?", id), "the lead")),
  });
}
