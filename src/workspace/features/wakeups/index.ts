import type { EventType } from "../../../contract/events.ts";
import type { Hold } from "../../../contract/holds.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { table } from "../../../storage/table.ts";
import { currentLease } from "../../core/bounds/index.ts";
import {
  type Conversation,
  findConversation,
  holdsBeforePlacement,
  type Posted,
  post,
} from "../../core/conversations/index.ts";
import { getMachine, type Machine } from "../../core/machines/index.ts";
import { ownSessionTarget } from "../../core/work/index.ts";
import { clockTime, handler, oneLine, record, schedule, type Tx } from "../../kernel/index.ts";

interface Wakeup {
  readonly conversation: string;
  /** Where the processes that its launch left may live on. */
  readonly machine: string | null;
  readonly prompt: string;
  readonly reason: string | null;
  readonly target_at: number;
  /** Set once it is claimed: it then fires as soon as it can, however late. */
  readonly retry_at: number | null;
}

const wakeups = table<Wakeup, "conversation">("wakeups", { key: ["conversation"], isCached: true });

const DELAY_MS = { least: MINUTE_MS, most: 6 * HOUR_MS };
const GRACE_MS = 5 * MINUTE_MS;

function findWakeup(tx: Tx, conversation: string): Wakeup | undefined {
  return wakeups.get(tx, conversation);
}

function remove(tx: Tx, conversation: Conversation, type: EventType, what: string): boolean {
  const wakeup = findWakeup(tx, conversation.id);
  if (!wakeup) return false;
  wakeups.remove(tx, "WHERE conversation = ?", conversation.id);
  record(tx, type, `The wakeup of ${conversation.name} ${what}.`, {
    task: conversation.task,
    session: conversation.id,
  });
  if (wakeup.machine !== null) tx.effects.rings.add(wakeup.machine);
  if (conversation.task !== null) tx.touch("task", conversation.task);
  return true;
}

export function callOffWakeup(tx: Tx, conversation: Conversation, reason: string): boolean {
  return remove(tx, conversation, "wakeup_cancelled", `was cancelled (${reason})`);
}

function canLaunch(tx: Tx, conversation: Conversation): boolean {
  const { state, launch, machine } = conversation;
  const isOffline = machine !== null && getMachine(tx, machine).state === "unreachable";
  return (
    state === "open" &&
    launch === null &&
    !isOffline &&
    holdsBeforePlacement(tx, conversation).length === 0
  );
}

/** The row is the claim: posting the prompt and removing it is one transaction, so it fires once. */
export function reconcileWakeup(tx: Tx, id: string): void {
  const wakeup = findWakeup(tx, id);
  const conversation = wakeup && findConversation(tx, id);
  if (!wakeup || !conversation) return;
  if (conversation.state === "closed")
    return void remove(tx, conversation, "wakeup_skipped", "was discarded, as it has ended");
  if (tx.now < wakeup.target_at) return schedule(tx, "conversation", id, wakeup.target_at);

  if (wakeup.retry_at === null && tx.now - wakeup.target_at > GRACE_MS) {
    remove(tx, conversation, "wakeup_skipped", "was missed while Sluice was down");
    const due = clockTime(tx, wakeup.target_at);
    post(tx, id, {
      text: `Your wakeup for ${due} was missed, because Sluice was not running. See where things stand, and schedule another if you need one.`,
    });
  } else if (canLaunch(tx, conversation)) {
    remove(tx, conversation, "wakeup_fired", "fired");
    post(tx, id, { text: `Your wakeup fired. You asked to be told:\n${wakeup.prompt}` });
  } else if (wakeup.retry_at === null) {
    wakeups.update(tx, wakeup, { retry_at: tx.now });
  }
}

export function touchClaimed(tx: Tx): void {
  for (const { conversation } of wakeups.list(tx, "WHERE retry_at IS NOT NULL"))
    tx.touch("conversation", conversation);
}

/** However long an update takes, it loses no wakeup. */
export function claimForMaintenance(tx: Tx): void {
  if (!currentLease(tx)) return;
  for (const wakeup of wakeups.list(
    tx,
    "WHERE retry_at IS NULL AND target_at >= ?",
    tx.now - GRACE_MS,
  )) {
    wakeups.update(tx, wakeup, { retry_at: wakeup.target_at });
  }
}

export function wakeupHold(tx: Tx, { id }: Conversation): Hold | undefined {
  const wakeup = findWakeup(tx, id);
  const why = wakeup?.reason ? `: ${oneLine(wakeup.reason, 300)}` : ".";
  return (
    wakeup && {
      kind: "wakeup",
      reason: `Its agent asked to be woken at ${clockTime(tx, wakeup.target_at)}${why}`,
    }
  );
}

const scheduleWakeup = handler(operations.scheduleWakeup, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, { id, name, task, machine }, { delay_seconds, prompt, reason = null }) {
    const delayMs = Math.min(
      Math.max(Math.floor(delay_seconds) * SECOND_MS, DELAY_MS.least),
      DELAY_MS.most,
    );
    const target_at = tx.now + delayMs;
    wakeups.put(tx, { conversation: id, machine, prompt, reason, target_at, retry_at: null });
    record(tx, "wakeup_scheduled", `${name} will be woken at ${clockTime(tx, target_at)}.`, {
      task,
      session: id,
    });
    if (machine !== null) tx.effects.rings.add(machine);
    tx.touch("conversation", id);
    return { target_at, reason };
  },
});

const cancelByHand = handler(operations.cancelWakeup, {
  target: ownSessionTarget,
  run: (tx, conversation) => ({ cancelled: callOffWakeup(tx, conversation, "manual") }),
});

export const wakeupHandlers = [scheduleWakeup, cancelByHand];

/** The conversations on a machine whose leftover processes may live on. */
export function listLingering(tx: Tx, { id }: Machine): string[] {
  return wakeups.list(tx, "WHERE machine = ?", id).map(({ conversation }) => conversation);
}

export function cancelWakeupIfSpokenTo(
  tx: Tx,
  { conversation, message: { author } }: Posted,
): void {
  if (author.kind === "person" || author.kind === "agent")
    callOffWakeup(tx, conversation, "user-message");
}
