import { backoffMs } from "../../../contract/backoff.ts";
import type { LaunchOutcome, LaunchResult } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { assertFound, isStuck, lengthen, oneLine, record, type Tx } from "../../kernel/index.ts";
import { findJob, orderJob } from "../machines/index.ts";
import { splitModel } from "../projects/index.ts";
import { listMessagesAfter, messages } from "./inbox.ts";
import { ownerOf } from "./launching.ts";
import { recordUsage } from "./spending.ts";
import {
  type Conversation,
  conversations,
  getConversation,
  type Launch,
  launches,
  updateConversation,
} from "./store.ts";

export interface LaunchEnding {
  readonly conversation: Conversation;
  readonly launch: Launch;
  readonly result: LaunchResult;
}

/** These spend one of a conversation's tries. Limits, logins and pauses are nobody's fault. */
const FAILURES: readonly LaunchOutcome[] = ["failed", "not_started", "timed_out", "stalled"];

const MAX_TRIES = 3;
const MAX_INTERRUPTIONS = 20;
const RETRY_STEP_MS = SECOND_MS;

/** A reviewer gets one try: its gate starts a new one, so that no review builds on a broken one. */
export function hasGivenUp({ role, failures, interruptions }: Conversation): boolean {
  return failures >= (role === "reviewer" ? 1 : MAX_TRIES) || interruptions >= MAX_INTERRUPTIONS;
}

export function describeSetback({ setback }: Conversation): string {
  const outcome = setback?.outcome.replace("_", " ") ?? "failed";
  return oneLine(setback?.error ? `${outcome}: ${setback.error}` : outcome, 1_000);
}

export function endLaunch(tx: Tx, before: Conversation, result: LaunchResult): LaunchEnding {
  const { outcome, error, reply, usage } = result;
  const id = assertFound(before.launch, "a live launch");
  recordUsage(tx, {
    launch: id,
    machine: assertFound(launches.get(tx, id), "a launch").machine,
    usage,
  });
  const launch = launches.update(tx, { id }, { outcome, error, reply, ended_at: tx.now });

  const isConsumed = outcome === "completed" || (outcome === "stopped" && before.is_stopped);
  const hasFailed = FAILURES.includes(outcome);
  const failures = outcome === "completed" ? 0 : before.failures + Number(hasFailed);
  const hasSameProfile = splitModel(before.model).profile === splitModel(launch.model).profile;
  const isResumable = outcome !== "unresumable" && hasSameProfile;

  const deferrals = outcome === "deferred" ? lengthen(tx, before.setback?.deferrals) : undefined;
  const pauseMs = deferrals
    ? backoffMs(deferrals.count)
    : Number(hasFailed) * RETRY_STEP_MS * failures ** 2;
  if (isStuck(before.setback?.deferrals)) tx.touch("stuck");
  const conversation = conversations.update(tx, before, {
    launch: null,
    delivered: isConsumed ? lastDelivered(tx, before, launch, result) : before.delivered,
    session_ref: isResumable ? (result.session_ref ?? before.session_ref) : null,
    setback: isConsumed ? null : { outcome, error, deferrals },
    failures,
    interruptions: countInterruptions(before, outcome),
    retry_at: pauseMs > 0 ? tx.now + pauseMs : 0,
    idle_turns: isConsumed ? before.idle_turns : Math.max(0, before.idle_turns - 1),

    active_at: tx.now,
  });
  if (hasFailed) {
    const text = `A turn of ${before.name} ended badly (${describeSetback(conversation)}).`;
    record(tx, "launch_failed", text, { task: before.task, session: before.id });
  }
  return { conversation, launch, result };
}

function countInterruptions({ interruptions }: Conversation, outcome: LaunchOutcome): number {
  if (outcome === "completed") return 0;
  return interruptions + Number(outcome === "interrupted" || outcome === "unresumable");
}

/** The prompt's messages, and those after it that reached the running agent. */
function lastDelivered(
  tx: Tx,
  conversation: Conversation,
  launch: Launch,
  result: LaunchResult,
): number {
  let last = Math.max(launch.through, conversation.delivered);
  if (result.steered.length === 0) return last;
  for (const { item } of listMessagesAfter(tx, conversation.id, last)) {
    if (!result.steered.includes(item)) break;
    last = item;
  }
  return last;
}

/** Asks the host to end the live launch, if there is one. Its messages become pending again. */
export function stopLaunch(
  tx: Tx,
  conversation: Conversation,
  when: "now" | "after_step",
): boolean {
  const job =
    conversation.launch === null ? undefined : findJob(tx, ownerOf(conversation), "launch");
  if (job && job.orders.stop !== "now") orderJob(tx, job, { stop: when });
  return job !== undefined;
}

export function closeConversation(tx: Tx, id: string): void {
  const conversation = getConversation(tx, id);
  if (conversation.state === "closed") return;
  stopLaunch(tx, conversation, "now");
  if (isStuck(conversation.setback?.deferrals)) tx.touch("stuck");
  updateConversation(tx, id, { state: "closed" });
}

export function reopenConversation(tx: Tx, id: string, state: "dormant" | "open"): void {
  const fresh = { failures: 0, interruptions: 0, idle_turns: 0, retry_at: 0 };
  updateConversation(tx, id, { ...fresh, state, is_stopped: false, is_archived: false });
}

/** An engine's session belongs to one profile: another starts afresh from the history. */
export function switchModel(tx: Tx, conversation: Conversation, model: string | null): void {
  const isSameProfile = splitModel(model).profile === splitModel(conversation.model).profile;
  updateConversation(tx, conversation.id, { model, ...(!isSameProfile && { session_ref: null }) });
}

export function deleteConversation(tx: Tx, id: string): void {
  messages.remove(tx, "WHERE conversation = ?", id);
  launches.remove(tx, "WHERE conversation = ?", id);
  conversations.remove(tx, "WHERE id = ?", id);
}
