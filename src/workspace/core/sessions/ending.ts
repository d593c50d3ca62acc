import { backoffMs } from "../../../contract/backoff.ts";
import type { LaunchOutcome, LaunchResult } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { assertFound, isStuck, lengthen, oneLine, record, type Tx } from "../../kernel/index.ts";
import { findJob, orderJob } from "../machines/index.ts";
import { splitModel } from "../projects/index.ts";
import { discardFiles } from "./attachments.ts";
import { listMessagesAfter, messages } from "./inbox.ts";
import { ownerOf } from "./launching.ts";
import { recordUsage } from "./spending.ts";
import {
  getSession,
  type Launch,
  launches,
  type Session,
  sessions,
  updateSession,
} from "./store.ts";

export interface LaunchEnding {
  readonly session: Session;
  readonly launch: Launch;
  readonly result: LaunchResult;
}

/** These spend one of a session's tries. Limits, logins and pauses are nobody's fault. */
const FAILURES: readonly LaunchOutcome[] = [
  "failed",
  "not_started",
  "unknown_model",
  "timed_out",
  "stalled",
];

const MAX_TRIES = 3;
const MAX_INTERRUPTIONS = 20;
const RETRY_STEP_MS = SECOND_MS;

/** A reviewer gets one try: its gate starts a new one, so that no review builds on a broken one. */
export function hasGivenUp({ role, failures, interruptions }: Session): boolean {
  return failures >= (role === "reviewer" ? 1 : MAX_TRIES) || interruptions >= MAX_INTERRUPTIONS;
}

export function describeSetback({ setback }: Session): string {
  const outcome = setback?.outcome.replace("_", " ") ?? "failed";
  return oneLine(setback?.error ? `${outcome}: ${setback.error}` : outcome, 1_000);
}

export function endLaunch(tx: Tx, before: Session, result: LaunchResult): LaunchEnding {
  const { outcome, error, reply, usage } = result;
  const id = assertFound(before.launch, "a live launch");
  const live = assertFound(launches.get(tx, id), "a launch");
  recordUsage(tx, { launch: id, machine: live.machine, usage });

  const isConsumed = outcome === "completed" || (outcome === "stopped" && before.is_stopped);
  const through = isConsumed ? lastDelivered(tx, before, live, result) : live.through;
  const launch = launches.update(tx, { id }, { outcome, error, reply, through, ended_at: tx.now });

  const hasFailed = FAILURES.includes(outcome);
  const failures = outcome === "completed" ? 0 : before.failures + Number(hasFailed);
  const hasSameProfile = splitModel(before.model).profile === splitModel(launch.model).profile;
  const isResumable = outcome !== "unresumable" && hasSameProfile;

  const deferrals = outcome === "deferred" ? lengthen(tx, before.setback?.deferrals) : undefined;
  const pauseMs = deferrals
    ? backoffMs(deferrals.count)
    : Number(hasFailed) * RETRY_STEP_MS * failures ** 2;
  if (isStuck(before.setback?.deferrals)) tx.touch("stuck");
  const session = sessions.update(tx, before, {
    launch: null,
    delivered: isConsumed ? through : before.delivered,
    session_ref: isResumable ? (result.session_ref ?? before.session_ref) : null,
    setback: isConsumed ? null : { outcome, error, deferrals },
    failures,
    interruptions: countInterruptions(before, outcome),
    retry_at: pauseMs > 0 ? tx.now + pauseMs : 0,
    idle_turns: isConsumed ? before.idle_turns : Math.max(0, before.idle_turns - 1),

    active_at: tx.now,
  });
  if (hasFailed) {
    const text = `A turn of ${before.name} ended badly (${describeSetback(session)}).`;
    record(tx, "launch_failed", text, { task: before.task, session: before.id });
  }
  return { session, launch, result };
}

function countInterruptions({ interruptions }: Session, outcome: LaunchOutcome): number {
  if (outcome === "completed") return 0;
  return interruptions + Number(outcome === "interrupted" || outcome === "unresumable");
}

/** The prompt's messages, and those after it that reached the running agent. */
function lastDelivered(tx: Tx, session: Session, launch: Launch, result: LaunchResult): number {
  let last = Math.max(launch.through, session.delivered);
  if (result.steered.length === 0) return last;
  for (const { item } of listMessagesAfter(tx, session.id, last)) {
    if (!result.steered.includes(item)) break;
    last = item;
  }
  return last;
}

/** Asks the host to end the live launch, if there is one. Its messages become pending again. */
export function stopLaunch(tx: Tx, session: Session, when: "now" | "after_step"): boolean {
  const job = session.launch === null ? undefined : findJob(tx, ownerOf(session), "launch");
  if (job && job.orders.stop !== "now") orderJob(tx, job, { stop: when });
  return job !== undefined;
}

export function closeSession(tx: Tx, id: string): void {
  const session = getSession(tx, id);
  if (session.state === "closed") return;
  stopLaunch(tx, session, "now");
  if (isStuck(session.setback?.deferrals)) tx.touch("stuck");
  updateSession(tx, id, { state: "closed" });
}

export function reopenSession(tx: Tx, id: string, state: "dormant" | "open"): void {
  const fresh = { failures: 0, interruptions: 0, idle_turns: 0, retry_at: 0 };
  updateSession(tx, id, { ...fresh, state, is_stopped: false, is_archived: false });
}

/** An engine's thread belongs to one profile: another starts afresh from the history. */
export function switchModel(tx: Tx, session: Session, model: string | null): void {
  const isSameProfile = splitModel(model).profile === splitModel(session.model).profile;
  updateSession(tx, session.id, { model, ...(!isSameProfile && { session_ref: null }) });
}

export function deleteSession(tx: Tx, id: string): void {
  discardFiles(tx, getSession(tx, id));
  messages.remove(tx, "WHERE session = ?", id);
  launches.remove(tx, "WHERE session = ?", id);
  sessions.delete(tx, { id });
}
