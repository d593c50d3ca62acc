import type { Hold } from "../../../contract/holds.ts";
import { table } from "../../../storage/table.ts";
import { type Ask, asks, raiseAsk, withdrawAsk } from "../../core/asks/index.ts";
import {
  chooseProfile,
  findProfile,
  getMachine,
  limitAccount,
  noteLogin,
  noteLogout,
  readAccount,
  recordWindows,
} from "../../core/machines/index.ts";
import { splitModel } from "../../core/projects/index.ts";
import {
  findSession,
  type LaunchEnding,
  type Posted,
  post,
  type Session,
} from "../../core/sessions/index.ts";
import { getTask } from "../../core/tasks/index.ts";
import { replyOrDrop } from "../../core/work/index.ts";
import { clockTime, readSettings, record, schedule, type Tx } from "../../kernel/index.ts";
import { type Delay, ladderDelay, quotaDelay, SOURCES } from "./delay.ts";

/** A session's wait after a usage limit or a provider's error. */
interface Backoff extends Omit<Delay, "target_at"> {
  readonly session: string;
  readonly cause: "limited" | "transient";
  /** Null once its retries are spent: only the owner's answer goes on. */
  readonly target_at: number | null;
  /** Only the ladder's delays count: waiting for a known reset spends no retry. */
  readonly retry_count: number;
}

const backoffs = table<Backoff, "session">("backoffs", {
  key: ["session"],
  isCached: true,
});

function findBackoff(tx: Tx, session: string): Backoff | undefined {
  return backoffs.get(tx, session);
}

function describeCause({ cause }: Pick<Backoff, "cause">): string {
  return cause === "limited" ? "met a usage limit" : "met an error at its provider";
}

export function noteLimits(tx: Tx, { session, launch, result }: LaunchEnding): void {
  const machine = getMachine(tx, launch.machine);
  const profile = findProfile(machine, splitModel(launch.model).profile);
  const account = profile?.account ?? launch.model;
  const { outcome, windows } = result;
  const known = readAccount(tx, account).windows;
  recordWindows(tx, account, windows);
  if (profile && outcome === "logged_out") noteLogout(tx, machine, profile, result.error);
  if (profile && outcome === "completed") noteLogin(tx, machine, profile);

  const before = findBackoff(tx, session.id);
  if (outcome !== "limited" && outcome !== "transient") {
    if (before) backoffs.delete(tx, { session: session.id });
    return;
  }
  const retries = before?.retry_count ?? 0;
  const delay =
    outcome === "limited"
      ? quotaDelay(windows, known, retries, tx.now)
      : ladderDelay(retries, tx.now);
  if (outcome === "limited") limitAccount(tx, account, delay.target_at);
  if (session.state === "closed") return;

  const successor = outcome === "limited" && profile && chooseProfile(tx, machine, profile.name);
  if (successor && successor !== profile) handOver(tx, session, profile.name, successor.name);
  else
    backOff(tx, session, {
      ...delay,
      session: session.id,
      cause: outcome,
      retry_count: retries,
    });
}

function handOver(tx: Tx, { id, name, task }: Session, from: string, to: string): void {
  const text = `You take over from the agent ${from}, which reached its usage limit. What it did so far is in this folder: look there first, and finish the work.`;
  post(tx, id, { text });
  record(tx, "quota_backoff", `${name} met a usage limit on ${from}, so ${to} takes it over.`, {
    task,
    session: id,
  });
}

function backOff(tx: Tx, { id, name, task }: Session, backoff: Backoff & Delay): void {
  const isRetry = backoff.source === "fallback_ladder";
  if (isRetry && backoff.retry_count >= readSettings(tx).auto_loop_max_retries) {
    backoffs.put(tx, { ...backoff, target_at: null });
    raiseAsk(tx, {
      key: `retries:${id}:${tx.now}`,
      kind: "retries",
      task,
      subject: id,
      title: `${name} ${describeCause(backoff)} again, after ${backoff.retry_count} retries`,
      detail: "Approve or reply to try again, or decline to give up.",
    });
    return;
  }
  backoffs.put(tx, { ...backoff, retry_count: backoff.retry_count + Number(isRetry) });
  schedule(tx, "session", id, backoff.target_at);
  record(
    tx,
    "quota_backoff",
    `${name} ${describeCause(backoff)}, and waits until ${clockTime(tx, backoff.target_at)} (${SOURCES[backoff.source]}).`,
    { task, session: id },
  );
}

export function backoffHolds(tx: Tx, { id }: Session): Hold | undefined {
  const backoff = findBackoff(tx, id);
  if (!backoff || (backoff.target_at !== null && backoff.target_at <= tx.now)) return undefined;
  const next =
    backoff.target_at === null
      ? "Its retries are spent."
      : `It resumes at ${clockTime(tx, backoff.target_at)}.`;
  return { kind: "quota", reason: `Its agent ${describeCause(backoff)}. ${next}` };
}

export function scheduleBackoff(tx: Tx, id: string): void {
  const target = findBackoff(tx, id)?.target_at;
  if (target && target > tx.now) schedule(tx, "session", id, target);
}

export function cancelBackoff(
  tx: Tx,
  id: string | null,
  reason: "user" | "archive" | "deleted" | "completed",
): void {
  const session = id !== null && findBackoff(tx, id) ? findSession(tx, id) : undefined;
  if (!session) return;
  backoffs.delete(tx, { session: session.id });
  withdrawAsk(
    tx,
    asks.find(tx, "WHERE state = 'open' AND kind = 'retries' AND subject = ?", session.id),
  );
  record(tx, "quota_backoff_cancelled", `The wait of ${session.name} was cancelled (${reason}).`, {
    task: session.task,
    session: id,
  });
  tx.touch("session", session.id);
}

export function answerRetriesAsk(tx: Tx, ask: Ask): void {
  if (ask.task !== null) replyOrDrop(tx, getTask(tx, ask.task), ask);
  if (ask.answer !== "decline") cancelBackoff(tx, ask.subject, "user");
}

export function cancelBackoffIfSpokenTo(tx: Tx, { session, message }: Posted): void {
  if (message.author.kind === "person") cancelBackoff(tx, session.id, "user");
}
