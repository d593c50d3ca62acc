import { NO_USAGE } from "../../../contract/cost.ts";
import type { LaunchOutcome, LaunchResult } from "../../../contract/jobs/index.ts";
import { LEASE_MS, SECOND_MS, SYNC_WITH_DOORBELL_MS } from "../../../contract/limits.ts";
import { postpone, record, schedule, type Tx } from "../../kernel/index.ts";
import { finishJob, type Job, listAssignedJobs, orderJob, requeueJob } from "./jobs.ts";
import { getMachine, type Machine, machines } from "./store.ts";

const TIMER_LATE_MS = 30 * SECOND_MS;
const WAKE_GRACE_MS = SYNC_WITH_DOORBELL_MS + 30 * SECOND_MS;

/** The timer moves only when it would fire before the next sync, so a machine at rest is cheap. */
export function renewLease(tx: Tx, machine: string): void {
  postpone(tx, { kind: "lease", id: machine }, tx.now + LEASE_MS, tx.now + WAKE_GRACE_MS);
}

/** It has missed a sync. That is so at once after a sleep that the server shared. */
export function isSilent(tx: Tx, { state, last_seen_at }: Machine): boolean {
  return state !== "revoked" && tx.now - (last_seen_at ?? 0) > WAKE_GRACE_MS;
}

export function reconcileLease(tx: Tx, id: string, dueAt: number): void {
  const machine = getMachine(tx, id);
  if (machine.state !== "reachable") return;

  const expiresAt = (machine.last_seen_at ?? 0) + LEASE_MS;
  if (tx.now < expiresAt) {
    schedule(tx, "lease", id, expiresAt);
    return;
  }
  // A late timer means the server was away too, so the silence says nothing about the machine.
  if (tx.now - dueAt > TIMER_LATE_MS) {
    schedule(tx, "lease", id, tx.now + WAKE_GRACE_MS);
    return;
  }

  machines.update(tx, machine, { state: "unreachable" });
  record(tx, "machine_unreachable", `The machine ${machine.name} stopped answering.`);
  for (const job of listAssignedJobs(tx, id)) {
    // A pinned job's work may exist only on that disk, so it waits for the machine.
    if (job.needs.pinned === null) takeJobBack(tx, job, `${machine.name} stopped answering.`);
  }
  tx.touch("machines_changed");
}

/** A launch is never run twice: it ends, and its session starts another. */
export function takeJobBack(tx: Tx, job: Job, reason: string): void {
  if (job.kind === "launch") finishJob(tx, job, launchResult("interrupted", reason));
  else requeueJob(tx, job);
}

/** The result of a launch whose host gave none. */
export function launchResult(outcome: LaunchOutcome, error: string): LaunchResult {
  return {
    kind: "launch",
    outcome,
    error,
    reply: "",
    session_ref: null,
    usage: NO_USAGE,
    unpriced: null,
    windows: [],
    steered: [],
    worktree: null,
  };
}

/** Agents stop, and what any machine can do goes to another. A merge is quick, so it may finish. */
export function beginLeaving(tx: Tx, machine: Machine): void {
  machines.update(tx, machine, { is_leaving: true });
  for (const job of listAssignedJobs(tx, machine.id)) {
    if (job.kind === "launch") orderJob(tx, job, { stop: "now" });
    else if (job.needs.pinned === null && job.kind !== "land") requeueJob(tx, job);
  }
  tx.effects.topics.add("workspace");
  tx.touch("machines_changed");
}
