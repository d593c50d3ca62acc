import type { EventType } from "../../../contract/events.ts";
import type { Hold } from "../../../contract/holds.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { table } from "../../../storage/table.ts";
import { currentLease } from "../../core/bounds/index.ts";
import { getMachine, type Machine } from "../../core/machines/index.ts";
import {
  findSession,
  holdsBeforePlacement,
  type Posted,
  post,
  type Session,
} from "../../core/sessions/index.ts";
import { ownSessionTarget } from "../../core/work/index.ts";
import { clockTime, handler, oneLine, record, schedule, type Tx } from "../../kernel/index.ts";

interface Wakeup {
  readonly session: string;
  /** Where the processes that its launch left may live on. */
  readonly machine: string | null;
  readonly prompt: string;
  readonly reason: string | null;
  readonly target_at: number;
  /** Set once it is claimed: it then fires as soon as it can, however late. */
  readonly retry_at: number | null;
}

const wakeups = table<Wakeup, "session">("wakeups", { key: ["session"], isCached: true });

const DELAY_MS = { least: MINUTE_MS, most: 6 * HOUR_MS };
const GRACE_MS = 5 * MINUTE_MS;

function findWakeup(tx: Tx, session: string): Wakeup | undefined {
  return wakeups.get(tx, session);
}

function remove(tx: Tx, session: Session, type: EventType, what: string): boolean {
  const wakeup = findWakeup(tx, session.id);
  if (!wakeup) return false;
  wakeups.delete(tx, { session: session.id });
  record(tx, type, `The wakeup of ${session.name} ${what}.`, {
    task: session.task,
    session: session.id,
  });
  if (wakeup.machine !== null) tx.effects.rings.add(wakeup.machine);
  if (session.task !== null) tx.touch("task", session.task);
  return true;
}

export function callOffWakeup(tx: Tx, session: Session, reason: string): boolean {
  const wasPending = remove(tx, session, "wakeup_cancelled", `was cancelled (${reason})`);
  if (wasPending) tx.touch("session", session.id);
  return wasPending;
}

function canLaunch(tx: Tx, session: Session): boolean {
  const { state, launch, machine } = session;
  const isOffline = machine !== null && getMachine(tx, machine).state === "unreachable";
  return (
    state === "open" &&
    launch === null &&
    !isOffline &&
    holdsBeforePlacement(tx, session).length === 0
  );
}

/** The row is the claim: posting the prompt and removing it is one transaction, so it fires once. */
export function reconcileWakeup(tx: Tx, id: string): void {
  const wakeup = findWakeup(tx, id);
  const session = wakeup && findSession(tx, id);
  if (!wakeup || !session) return;
  if (session.state === "closed")
    return void remove(tx, session, "wakeup_skipped", "was discarded, as it has ended");
  if (tx.now < wakeup.target_at) return schedule(tx, "session", id, wakeup.target_at);

  if (wakeup.retry_at === null && tx.now - wakeup.target_at > GRACE_MS) {
    remove(tx, session, "wakeup_skipped", "was missed while Sluice was down");
    const due = clockTime(tx, wakeup.target_at);
    post(tx, id, {
      text: `Your wakeup for ${due} was missed, because Sluice was not running. See where things stand, and schedule another if you need one.`,
    });
  } else if (canLaunch(tx, session)) {
    remove(tx, session, "wakeup_fired", "fired");
    post(tx, id, { text: `Your wakeup fired. You asked to be told:\n${wakeup.prompt}` });
  } else if (wakeup.retry_at === null) {
    wakeups.update(tx, wakeup, { retry_at: tx.now });
  }
}

export function touchClaimed(tx: Tx): void {
  for (const { session } of wakeups.list(tx, "WHERE retry_at IS NOT NULL"))
    tx.touch("session", session);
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

export function wakeupHold(tx: Tx, { id }: Session): Hold | undefined {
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
    wakeups.put(tx, { session: id, machine, prompt, reason, target_at, retry_at: null });
    record(tx, "wakeup_scheduled", `${name} will be woken at ${clockTime(tx, target_at)}.`, {
      task,
      session: id,
    });
    if (machine !== null) tx.effects.rings.add(machine);
    tx.touch("session", id);
    return { target_at, reason };
  },
});

const cancelByHand = handler(operations.cancelWakeup, {
  target: ownSessionTarget,
  run: (tx, session) => ({ cancelled: callOffWakeup(tx, session, "manual") }),
});

export const wakeupHandlers = [scheduleWakeup, cancelByHand];

/** The sessions on a machine whose leftover processes may live on. */
export function listLingering(tx: Tx, { id }: Machine): string[] {
  return wakeups.list(tx, "WHERE machine = ?", id).map(({ session }) => session);
}

export function cancelWakeupIfSpokenTo(tx: Tx, { session, message: { author } }: Posted): void {
  if (author.kind === "person" || author.kind === "agent")
    callOffWakeup(tx, session, "user-message");
}
