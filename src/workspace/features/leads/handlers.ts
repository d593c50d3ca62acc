import * as operations from "../../../contract/operations/index.ts";
import { modelFor } from "../../core/projects/index.ts";
import { createSession, getSession, switchModel } from "../../core/sessions/index.ts";
import { sessionTarget } from "../../core/work/index.ts";
import { handler, logDecision, OK, wholeWorkspace, withinSight } from "../../kernel/index.ts";
import { addLead, adopt, applySettings, askForFreshStart, retire } from "./lifecycle.ts";
import { leads, leadTarget, listVisibleLeads, TECH } from "./store.ts";
import { describeLead, leadReply } from "./view.ts";

const create = handler(operations.createLead, {
  target: wholeWorkspace,
  run(tx, _, { kind, model, ...settings }) {
    const id = tx.newId();
    const session = createSession(tx, {
      name: kind,
      role: "lead",
      access: kind === TECH ? "tech_lead" : "lead",
      project: null,
      place: { kind: "folder", folder: id, lead: id },
      model: modelFor(model, "implement"),
    });
    const lead = addLead(tx, id, kind, session.id, settings);
    logDecision(tx, `${lead.charter.title} was created.`, kind);
    return leadReply(lead);
  },
});

const update = handler(operations.updateLead, {
  target: leadTarget,
  run(tx, lead, { model, ...settings }) {
    leads.update(tx, lead, applySettings(tx, lead, settings));
    if (model !== undefined)
      switchModel(tx, getSession(tx, lead.session), modelFor(model, "implement"));
    return leadReply(lead);
  },
});

const list = handler(operations.listLeads, {
  target: withinSight,
  run: (tx) => ({ leads: listVisibleLeads(tx).map((lead) => describeLead(tx, lead)) }),
});

const remove = handler(operations.removeLead, {
  target: leadTarget,
  run(tx, lead) {
    retire(tx, lead);
    return OK;
  },
});

const adoptSession = handler(operations.adoptSession, {
  target: sessionTarget,
  run: (tx, chat, input) => leadReply(adopt(tx, chat, input.kind, input)),
});

const freshStart = handler(operations.freshStart, {
  target: leadTarget,
  run(tx, lead) {
    const when =
      getSession(tx, lead.session).launch === null ? ("now" as const) : ("after-turn" as const);
    askForFreshStart(tx, lead);
    return (after) => ({ ...leadReply(lead)(after), when });
  },
});

export const lifeHandlers = [create, update, list, remove, adoptSession, freshStart];
