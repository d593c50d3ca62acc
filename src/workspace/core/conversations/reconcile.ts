import {
  assertFound,
  clockTime,
  type Hold,
  holdsOn,
  schedule,
  type Tx,
  workspaceHolds,
} from "../../kernel/index.ts";
import {
  findJob,
  findProfile,
  getMachine,
  hasFreeSlot,
  type Job,
  jobHolds,
  launchPlacementHolds,
  launchResult,
  orderJob,
  placeLaunch,
  projectHolds,
  takeResult,
} from "../machines/index.ts";
import { getProject, splitModel } from "../projects/index.ts";
import { describeSetback, endLaunch, hasGivenUp } from "./ending.ts";
import { listMessagesAfter, renderMessage } from "./inbox.ts";
import { launchNeeds, ownerOf, startLaunch } from "./launching.ts";
import {
  type Conversation,
  conversations,
  findConversation,
  hasPending,
  launches,
} from "./store.ts";

/** Why a conversation may not start its next turn. Whoever lifts one touches the conversation. */
export const launchHolds = holdsOn<Conversation>();

/** Turns in a row with no word from the owner and no progress. */
const MAX_IDLE_TURNS = { lead: 10, other: 50 };

/** Why it could not start a turn now, even with a machine to run it. */
export function holdsBeforePlacement(tx: Tx, conversation: Conversation): Hold[] {
  const { name, project, role, idle_turns } = conversation;
  const holds = [
    ...workspaceHolds.of(tx, "launch"),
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

/** Pending messages, no hold and no live launch make a launch. */
export function reconcileConversation(tx: Tx, id: string): void {
  let conversation = findConversation(tx, id);
  if (!conversation) return;

  if (conversation.launch !== null) {
    const job = findJob(tx, ownerOf(conversation), "launch");
    const result = job
      ? takeResult(tx, job, "launch")
      : launchResult("interrupted", "The workspace was restored from a backup.");
    if (!result) return steer(tx, conversation, assertFound(job, "a live launch's job"));
    conversation = endLaunch(tx, conversation, result);
  }

  const wantsTurn = conversation.state === "open" && hasPending(conversation);
  const waits_for = wantsTurn ? launch(tx, conversation) : null;
  if (waits_for !== conversation.waits_for) conversations.update(tx, conversation, { waits_for });
}

function launch(tx: Tx, conversation: Conversation): Conversation["waits_for"] {
  if (conversation.retry_at > tx.now)
    schedule(tx, "conversation", conversation.id, conversation.retry_at);
  if (holdsBeforePlacement(tx, conversation).length > 0) return "hold";

  const needs = launchNeeds(tx, conversation);
  const machine = placeLaunch(tx, needs);
  if (!machine) return "slot";
  startLaunch(tx, conversation, machine, needs);
  return null;
}

/** What people and agents say reaches a running turn, where its engine allows. Events wait. */
function steer(tx: Tx, conversation: Conversation, job: Job): void {
  const live = assertFound(launches.get(tx, job.id), "a live launch");
  if (conversation.last_message <= live.through || job.orders.stop || live.access === "handoff")
    return;
  if (!findProfile(getMachine(tx, live.machine), splitModel(live.model).profile)?.steers) return;

  const waiting = listMessagesAfter(tx, conversation.id, live.through).slice(0, 20);
  const last = waiting.findLastIndex(({ author }) => ["person", "agent"].includes(author.kind));
  const messages = waiting
    .slice(0, last + 1)
    .map((message) => ({ id: message.item, text: renderMessage(conversation, message) }));
  if (messages.length > 0) orderJob(tx, job, { messages });
}

/** Reviews go first, or a full machine would starve the very tasks that could free it. */
export function reconcileSlots(tx: Tx): void {
  const clause = "WHERE waits_for = 'slot' ORDER BY role != 'reviewer', active_at LIMIT 1 OFFSET ?";
  for (let skipped = 0; ; ) {
    const [next] = conversations.list(tx, clause, skipped);
    if (!next || !hasFreeSlot(tx)) return;
    reconcileConversation(tx, next.id);
    if (findConversation(tx, next.id)?.waits_for === "slot") skipped++;
  }
}

export function touchHeldConversations(tx: Tx): void {
  for (const { id } of conversations.list(
    tx,
    "WHERE waits_for = 'hold' ORDER BY role != 'reviewer'",
  )) {
    tx.touch("conversation", id);
  }
}
