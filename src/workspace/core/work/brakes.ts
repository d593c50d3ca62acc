import type { Hold } from "../../../contract/holds.ts";
import { HOUR_MS, LIMITS, MINUTE_MS } from "../../../contract/limits.ts";
import { CONTRIBUTORS } from "../../../contract/roles.ts";
import {
  type Caller,
  callingLead,
  cell,
  isPerson,
  logDecision,
  NotedRefusal,
  readSettings,
  record,
  schedule,
  type Tx,
} from "../../kernel/index.ts";
import { type Ask, asks, raiseAsk } from "../asks/index.ts";
import { refuseDuringMaintenance } from "../bounds/index.ts";
import { warnOfUsage } from "../machines/index.ts";
import { sessions } from "../sessions/index.ts";
import { countRunning, type Task, tasks } from "../tasks/index.ts";

/** When agents started something, within the past hour. */
const recentStarts = cell<number[]>("brake_starts", []);

/** The starts that the owner has approved past a brake, and that have not been made yet. */
const approvedStarts = cell<readonly string[]>("brake_approved_starts", []);

/** The `NOT IN` must stay as its partial index has it, or SQLite does not use that. */
const QUEUED_BY_AGENTS =
  "WHERE state = 'queued' AND started_by NOT IN ('owner', 'member', 'sluice') AND started_by != 'maintainer'";
const RECHECK_MS = 5 * MINUTE_MS;

function startsThisHour(tx: Tx): number[] {
  return recentStarts.get(tx).filter((at) => at > tx.now - HOUR_MS);
}

export function countStart(tx: Tx): void {
  recentStarts.set(tx, [...startsThisHour(tx), tx.now].slice(-10_000));
}

function brakeReason(tx: Tx, running: number, starts: number): string | undefined {
  const { brake_max_running, brake_max_starts_per_hour } = readSettings(tx);
  if (running >= brake_max_running)
    return `${brake_max_running} tasks and chats are running or about to.`;
  if (starts >= brake_max_starts_per_hour)
    return `Agents have made ${starts} starts in the past hour.`;
  return warnOfUsage(tx)[0];
}

function countBusy(tx: Tx): number {
  const limit = readSettings(tx).brake_max_running;
  const chats =
    "WHERE task IS NULL AND role = 'chat' AND state = 'open' AND NOT is_stopped AND last_message > delivered LIMIT ?";
  return countRunning(tx, limit) + sessions.count(tx, chats, limit);
}

/** Who starts what. An agent's token changes with each turn, and its session does not. */
function startKey(caller: Caller, name: string): string {
  return JSON.stringify([caller.session ?? caller.name, name]);
}

function spendApproval(tx: Tx, start: string): boolean {
  const approved = approvedStarts.get(tx);
  if (!approved.includes(start)) return false;
  approvedStarts.set(tx, approved.toSpliced(approved.indexOf(start), 1));
  return true;
}

/**
 * Asked before anyone starts anything: a task, a chat, a resurrection. It may refuse, or say that
 * the owner vouches for it. A start counts toward both limits even while it is still queued.
 */
export function admitStart(tx: Tx, name: string): "owner" | undefined {
  refuseDuringMaintenance(tx);
  const { caller } = tx;
  const { brakes, brake_max_running, no_approvals } = readSettings(tx);
  if (!brakes || !caller || isPerson(caller)) return undefined;

  const starts = startsThisHour(tx);
  const accepted = tasks.count(tx, `${QUEUED_BY_AGENTS} LIMIT ?`, brake_max_running);
  const reason = brakeReason(tx, countBusy(tx) + accepted, starts.length);
  countStart(tx);
  if (reason === undefined) return undefined;

  if (no_approvals)
    record(
      tx,
      "ask_answered",
      `Approved automatically, in no-approvals mode: starting ${name} past a brake. ${reason}`,
    );
  else if (!spendApproval(tx, startKey(caller, name))) {
    const message = `A brake stops this start. ${reason} The owner has been asked: wait for the answer, or for work to end.`;
    throw new NotedRefusal("brake", message, (after) => askOnce(after, caller, name, reason));
  }
  return "owner";
}

function askOnce(tx: Tx, caller: Caller, name: string, reason: string): void {
  if (asks.find(tx, "WHERE state = 'open' AND kind = 'brake'")) return;
  const lead = callingLead({ caller });
  logDecision(tx, `A brake stopped ${caller.name} from starting ${name}. ${reason}`, lead);
  raiseAsk(tx, {
    key: `brake:${tx.newId()}`,
    kind: "brake",
    subject: startKey(caller, name),
    // A worker's own task must not wait for the answer.
    session: lead === null ? null : caller.session,
    title: `Let ${caller.name} start ${name}, past a brake?`,
    detail: `${reason}\nApproving admits this start, and no other.`,
  });
  tx.effects.topics.add("workspace");
}

export function answerBrakeAsk(tx: Tx, { answer, subject }: Ask): void {
  if (answer !== "approve" || subject === null) return;
  approvedStarts.set(tx, [...approvedStarts.get(tx), subject].slice(-LIMITS.list_entries));
}

/** An agent queued it, nobody has vouched for it, and it has never run. */
export function isUnderBrakes({ started_at, started_by }: Task): boolean {
  return started_at === null && ![...CONTRIBUTORS, "sluice"].includes(started_by);
}

/** What an agent has already queued waits instead of being refused. A stack's cards, and labelled issues, count as they start. */
export function brakeHolds(tx: Tx, task: Task): Hold[] {
  const { brakes, no_approvals } = readSettings(tx);
  if (!brakes || no_approvals || !isUnderBrakes(task)) return [];

  const isCard = task.request.part_of === "stack";
  const cards = isCard
    ? tasks.count(tx, "WHERE series = ? AND started_at > ?", task.series, tx.now - HOUR_MS)
    : 0;
  const recent = startsThisHour(tx).length;
  const starts = isCard ? recent - 1 + cards : task.request.issue ? recent : 0;
  const reason = brakeReason(tx, countBusy(tx), starts);
  return reason === undefined ? [] : [{ kind: "brake", reason: `A brake holds it. ${reason}` }];
}

/** Two of the brakes lift by time alone. */
export function recheckBrakes(tx: Tx): void {
  if (tasks.count(tx, `${QUEUED_BY_AGENTS} LIMIT 1`) > 0)
    schedule(tx, "queue", "", tx.now + RECHECK_MS);
}
