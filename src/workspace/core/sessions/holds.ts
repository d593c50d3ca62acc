import type { Hold } from "../../../contract/holds.ts";
import { clockTime, faultHolds, holdsOn, type Tx } from "../../kernel/index.ts";
import { workspaceHolds } from "../bounds/index.ts";
import { jobHolds, launchPlacementHolds, projectHolds } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { describeSetback, hasGivenUp } from "./ending.ts";
import { launchNeeds, ownerOf } from "./launching.ts";
import { hasPending, type Session, sessions } from "./store.ts";

/** Why a session may not start its next turn. Whoever lifts one touches the session. */
export const launchHolds = holdsOn<Session>();

/** Turns in a row with no word from the owner and no progress. */
const MAX_IDLE_TURNS = { lead: 10, other: 50 };

/** Why it could not start a turn now, even with a machine to run it. */
export function holdsBeforePlacement(tx: Tx, session: Session): Hold[] {
  const { name, project } = session;
  const holds = [
    ...workspaceHolds(tx, "launch"),
    ...(project === null ? [] : projectHolds(tx, getProject(tx, project))),
    ...launchHolds.of(tx, session),
  ];
  if (session.is_stopped) holds.push(stoppedHold(session));
  if (hasGivenUp(session)) {
    const reason = `The last turns of ${name} ended badly (${describeSetback(session)}). Send it a message to try again.`;
    holds.push({ kind: "failed", reason });
  } else if (session.retry_at > tx.now && session.setback?.deferrals) {
    const reason = `Its turn is put off, and is tried again at ${clockTime(tx, session.retry_at)}: ${session.setback.error}`;
    holds.push({ kind: "infrastructure", reason });
  } else if (session.retry_at > tx.now) {
    const reason = `The last turn ended badly (${describeSetback(session)}); it is about to be tried again.`;
    holds.push({ kind: "retry", reason });
  }
  const idle = idleHold(session);
  return idle ? [...holds, idle] : holds;
}

export function idleHold({ name, role, idle_turns }: Session): Hold | undefined {
  if (idle_turns < (role === "lead" ? MAX_IDLE_TURNS.lead : MAX_IDLE_TURNS.other)) return undefined;
  const reason = `${name} has had ${idle_turns} turns with no progress and no word from the owner. Send it a message to go on.`;
  return { kind: "idle", reason };
}

function stoppedHold({ name }: Session): Hold {
  return { kind: "stopped", reason: `${name} was stopped. Send it a message to go on.` };
}

export function sessionHolds(tx: Tx, session: Session): Hold[] {
  return [...turnHolds(tx, session), ...faultHolds(tx, [ownerOf(session)])];
}

function turnHolds(tx: Tx, session: Session): Hold[] {
  if (session.launch !== null) return jobHolds(tx, ownerOf(session));
  if (session.state !== "open") return [];
  if (!hasPending(session)) return session.is_stopped ? [stoppedHold(session)] : [];

  const holds = holdsBeforePlacement(tx, session);
  return holds.length > 0 ? holds : launchPlacementHolds(tx, launchNeeds(tx, session));
}

export function touchHeldSessions(tx: Tx): void {
  for (const { id } of sessions.list(tx, "WHERE waits_for = 'hold' ORDER BY role != 'reviewer'")) {
    tx.touch("session", id);
  }
}

export function noteWait(tx: Tx, session: Session, waits_for: Session["waits_for"]): void {
  if (waits_for !== session.waits_for) sessions.update(tx, session, { waits_for });
}
