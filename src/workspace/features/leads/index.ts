import { LIMITS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/leads.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import {
  briefSections,
  type Conversation,
  createConversation,
  describeSession,
  findMessage,
  getConversation,
  launchHolds,
  switchModel,
} from "../../core/conversations/index.ts";
import { modelFor } from "../../core/projects/index.ts";
import { invalid, sessionTarget } from "../../core/tasks/index.ts";
import {
  assertFound,
  defineModule,
  eventRecorded,
  guards,
  type Hold,
  handler,
  logDecision,
  OK,
  reconciles,
  type Tx,
  wholeWorkspace,
  withheldFrom,
} from "../../kernel/index.ts";
import { checkArea, withheldTools } from "./area.ts";
import { leadBrief } from "./brief.ts";
import { tellTechLead } from "./events.ts";
import { addLead, adopt, applySettings, isDue, reconcileFreshStart, retire } from "./lifecycle.ts";
import {
  findLeadOf,
  type Lead,
  leads,
  leadTarget,
  listLeads,
  namedArea,
  type Pin,
  TECH,
} from "./store.ts";

function describePins(pins: readonly Pin[]) {
  return pins.map(({ id, text, item, at }) => ({ id, text, item, at }));
}

function describeLead(tx: Tx, lead: Lead) {
  const { id, kind, charter, memo } = lead;
  return {
    id,
    kind,
    memo,
    ...charter,
    area: namedArea(tx, lead),
    session: describeSession(tx, getConversation(tx, lead.session)),
    earlier_sessions: [...lead.earlier_sessions],
    pins: describePins(lead.pins),
    proposals: describePins(lead.proposals),
  };
}

function leadReply({ id }: Lead) {
  return (tx: Tx) => ({
    lead: describeLead(tx, assertFound(leads.find(tx, "WHERE id = ?", id), "the lead")),
  });
}

function askForFreshStart(tx: Tx, lead: Lead): void {
  leads.update(tx, lead, { wants_fresh_start: true });
  tx.touch("conversation", lead.session);
}

const create = handler(operations.createLead, {
  target: wholeWorkspace,
  run(tx, _, { kind, model, ...settings }) {
    const id = tx.newId();
    const session = createConversation(tx, {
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
      switchModel(tx, getConversation(tx, lead.session), modelFor(model, "implement"));
    return leadReply(lead);
  },
});

const list = handler(operations.listLeads, {
  target: wholeWorkspace,
  run: (tx) => ({ leads: listLeads(tx).map((lead) => describeLead(tx, lead)) }),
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

function ownLead(tx: Tx) {
  const value = findLeadOf(tx, tx.caller?.session);
  if (!value) throw new Refusal("wrong_state", "This conversation is no longer a lead's.");
  return { value };
}

const updateMemo = handler(operations.updateMemo, {
  target: ownLead,
  run: (tx, lead, { text }) => ({
    version: leads.update(tx, lead, { memo: redact(text), memo_version: lead.memo_version + 1 })
      .memo_version,
  }),
});

const proposePin = handler(operations.proposePin, {
  target: ownLead,
  run(tx, lead, { item }) {
    const { session } = lead;
    const known = [...lead.pins, ...lead.proposals].find(
      (pin) => pin.session === session && pin.item === item,
    );
    if (known) return { proposal: known };

    const message = findMessage(tx, session, item);
    if (message?.author.kind !== "person" || message.author.name !== "owner") {
      throw invalid(
        `Item ${item} is not a message that the owner typed to you. Only those can be pinned.`,
      );
    }
    if (lead.pins.length + lead.proposals.length >= LIMITS.pins) {
      throw new Refusal(
        "limit_reached",
        `You have reached the limit pins (${LIMITS.pins}). The owner must remove some.`,
      );
    }
    const proposal = {
      id: tx.newId(),
      text: redact(message.text).slice(0, LIMITS.message_chars),
      session,
      item,
      at: message.at,
    };
    leads.update(tx, lead, { proposals: [...lead.proposals, proposal] });
    return { proposal };
  },
});

const direction = handler(operations.direction, {
  target: leadTarget,
  run(tx, lead) {
    const own = findLeadOf(tx, tx.caller?.session) ?? lead;
    return {
      pins: describePins(lead.pins),
      memo: own.memo,
      proposals: describePins(own.proposals),
    };
  },
});

const settlePins = handler(operations.settlePins, {
  target: leadTarget,
  run(tx, lead, { pins, switch_over }) {
    const unknown = pins.find((id) => !lead.proposals.some((proposal) => proposal.id === id));
    if (unknown !== undefined)
      throw new Refusal(
        "not_found",
        `${lead.charter.title} has no open proposal ${unknown}. \`direction\` lists them.`,
      );
    if (switch_over && lead.memo === null) {
      throw new Refusal(
        "wrong_state",
        `${lead.charter.title} has written no memo yet, so a fresh start would lose its work. Ask it to.`,
      );
    }
    leads.update(tx, lead, {
      pins: [...lead.pins, ...lead.proposals.filter(({ id }) => pins.includes(id))],
      proposals: [],
    });
    if (switch_over) askForFreshStart(tx, lead);
    return leadReply(lead);
  },
});

const removePin = handler(operations.removePin, {
  target: leadTarget,
  run(tx, lead, { pin }) {
    const pins = lead.pins.filter(({ id }) => id !== pin);
    if (pins.length === lead.pins.length)
      throw new Refusal(
        "not_found",
        `${lead.charter.title} has no pin ${pin}. \`direction\` lists them.`,
      );
    return leadReply(leads.update(tx, lead, { pins }));
  },
});

const freshStart = handler(operations.freshStart, {
  target: leadTarget,
  run(tx, lead) {
    const when =
      getConversation(tx, lead.session).launch === null
        ? ("now" as const)
        : ("after-turn" as const);
    askForFreshStart(tx, lead);
    return (after) => ({ ...leadReply(lead)(after), when });
  },
});

/** Keeps the old conversation from taking one more turn in the moment before it is replaced. */
function freshStartHold(tx: Tx, conversation: Conversation): Hold | undefined {
  const lead = conversation.role === "lead" ? findLeadOf(tx, conversation.id) : undefined;
  return lead && isDue(lead, conversation)
    ? { kind: "fresh_start", reason: "It is starting afresh." }
    : undefined;
}

export const leadsModule = defineModule({
  handlers: [
    create,
    update,
    list,
    remove,
    adoptSession,
    updateMemo,
    proposePin,
    direction,
    settlePins,
    removePin,
    freshStart,
  ],
  extensions: [
    guards.add(checkArea),
    withheldFrom.add(withheldTools),
    briefSections.add(leadBrief),
    eventRecorded.add(tellTechLead),
    launchHolds.add(freshStartHold),
    reconciles("conversation", reconcileFreshStart),
  ],
});
