import { briefSections, type Conversation, launchHolds } from "../../core/conversations/index.ts";
import {
  defineModule,
  eventRecorded,
  guards,
  type Hold,
  reconciles,
  type Tx,
  withheldFrom,
} from "../../kernel/index.ts";
import { checkArea, withheldTools } from "./area.ts";
import { leadBrief } from "./brief.ts";
import { directionHandlers } from "./direction.ts";
import { tellTechLead } from "./events.ts";
import { leadHandlers } from "./handlers.ts";
import { isDue, reconcileFreshStart } from "./lifecycle.ts";
import { findLeadOf } from "./store.ts";

/** Keeps the old conversation from taking one more turn in the moment before it is replaced. */
function freshStartHold(tx: Tx, conversation: Conversation): Hold | undefined {
  const lead = conversation.role === "lead" ? findLeadOf(tx, conversation.id) : undefined;
  return lead && isDue(lead, conversation)
    ? { kind: "fresh_start", reason: "It is starting afresh." }
    : undefined;
}

export const leadsModule = defineModule({
  handlers: [...leadHandlers, ...directionHandlers],
  extensions: [
    guards.add(checkArea),
    withheldFrom.add(withheldTools),
    briefSections.add(leadBrief),
    eventRecorded.add(tellTechLead),
    launchHolds.add(freshStartHold),
    reconciles("conversation", reconcileFreshStart),
  ],
});
