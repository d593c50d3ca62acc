// What outlasts a lead's session: its own memo, and the owner's pinned words.

import { LIMITS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { findMessage } from "../../core/sessions/index.ts";
import { checkLimit, handler, invalid, notFound, type Tx, wrongState } from "../../kernel/index.ts";
import { askForFreshStart } from "./lifecycle.ts";
import { findLeadOf, leads, leadTarget } from "./store.ts";
import { describePins, leadReply } from "./view.ts";

function ownLead(tx: Tx) {
  const value = findLeadOf(tx, tx.caller?.session);
  if (!value) throw wrongState("This session is no longer a lead's.");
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
    if (
      message?.author.kind !== "person" ||
      !(message.author.is_owner ?? message.author.name === "owner")
    ) {
      throw invalid(
        `Item ${item} is not a message that the owner typed to you. Only those can be pinned.`,
      );
    }
    checkLimit("pins", lead.pins.length + lead.proposals.length, "The owner must remove some.");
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
      throw notFound(
        phrase`${lead.charter.title} has no open proposal ${unknown}. \`direction\` lists them.`,
      );
    if (switch_over && lead.memo === null) {
      throw wrongState(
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
      throw notFound(phrase`${lead.charter.title} has no pin ${pin}. \`direction\` lists them.`);
    return leadReply(leads.update(tx, lead, { pins }));
  },
});

export const directionHandlers = [updateMemo, proposePin, direction, settlePins, removePin];
