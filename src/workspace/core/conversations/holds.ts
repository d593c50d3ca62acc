import type { Hold } from "../../../contract/holds.ts";
import { clockTime, holdsOn, type Tx } from "../../kernel/index.ts";
import { workspaceHolds } from "../bounds/index.ts";
import { jobHolds, launchPlacementHolds, projectHolds } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { describeSetback, hasGivenUp } from "./ending.ts";
import { launchNeeds, ownerOf } from "./launching.ts";
import { type Conversation, conversations, hasPending } from "./store.ts";

/** Why a conversation may not start its next turn. Whoever lifts one touches the conversation. */
export const launchHolds = holdsOn<Conversation>();

/** Turns in a row with no word from the owner and no progress. */
const MAX_IDLE_TURNS = { lead: 10, other: 50 };

/** Why it could not start a turn now, even with a machine to run it. */
export function holdsBeforePlacement(tx: Tx, conversation: Conversation): Hold[] {
  const { name, project, role, idle_turns } = conversation;
  const holds = [
    ...workspaceHolds(tx, "launch"),
    ...(project === null ? [] : projectHolds(tx, getProject(tx, project))),
    ...launchHolds.of(tx, conversation),
  ];
  if (conversation.is_stopped) holds.push(stoppedHold(conversation));
  if (hasGivenUp(conversation)) {
    const reason = `The last turns of ${name} ended badly (${describeSetback(conversation)}). Send it a message to try again.`;
    holds.push({ kind: "failed", reason });
  } else if (conversation.retry_at > tx.now && conversation.setback?.deferrals) {
    const reason = `Its turn is put off, and is tried again at ${clockTime(tx, conversation.retry_at)}: ${conversation.setback.error}`;
    holds.push({ kind: "infrastructure", reason });
  } else if (conversation.retry_at > tx.now) {
    const reason = `The last turn ended badly (${describeSetback(conversation)}); it is about to be tried again.`;
    holds.push({ kind: "retry", reason });
  }
  if (idle_turns >= (role === "lead" ? MAX_IDLE_TURNS.lead : MAX_IDLE_TURNS.other)) {
    const reason = `${name} has had ${idle_turns} turns with no progress and no word from the owner. Send it a message to go on.`;
    holds.push({ kind: "idle", reason });
  }
  return holds;
}

function stoppedHold({ name }: Conversation): Hold {
  return { kind: "stopped", reason: `${name} was stopped. Send it a message to go on.` };
}

export function conversationHolds(tx: Tx, conversation: Conversation): Hold[] {
  if (conversation.launch !== null) return jobHolds(tx, ownerOf(conversation));
  if (conversation.state !== "open") return [];
  if (!hasPending(conversation)) return conversation.is_stopped ? [stoppedHold(conversation)] : [];

  const holds = holdsBeforePlacement(tx, conversation);
  return holds.length > 0 ? holds : launchPlacementHolds(tx, launchNeeds(tx, conversation));
}

export function touchHeldConversations(tx: Tx): void {
  for (const { id } of conversations.list(
    tx,
    "WHERE waits_for = 'hold' ORDER BY role != 'reviewer'",
  )) {
    tx.touch("conversation", id);
  }
}

export function noteWait(
  tx: Tx,
  conversation: Conversation,
  waits_for: Conversation["waits_for"],
): void {
  if (waits_for !== conversation.waits_for) conversations.update(tx, conversation, { waits_for });
}
