import { words } from "../../../contract/words.ts";
import {
  type Assignment,
  type HeldJob,
  type MachineReport,
  PROTOCOL,
  type SyncRequest,
} from "../../../contract/sync.ts";
import {
  admitToken,
  assertFound,
  callerOf,
  findToken,
  record,
  revokeToken,
  type Target,
  type Tx,
} from "../../kernel/index.ts";
import { finishJob, type Job, jobs, listAssignedJobs, retryJob } from "./jobs.ts";
import { launchResult, renewLease } from "./lease.ts";
import { isAnswering } from "./placement.ts";
import { getMachine, type Machine, machines, offerSlots } from "./store.ts";

export function callingMachine(tx: Tx): Target<Machine> {
  return { value: getMachine(tx, assertFound(callerOf(tx).machine, "a machine's token")) };
}

export function recordPresence(tx: Tx, machine: Machine, request: SyncRequest): void {
  const { sequence, load, machine: report } = request;

  machines.update(tx, machine, { sequence, load, last_seen_at: tx.now });
  renewLease(tx, machine.id);

  const isBack = !isAnswering(machine);
  if (!isBack && JSON.stringify(report) === JSON.stringify(machine.report)) return;

  const free_slots = machine.free_slots + report.slots - (machine.report?.slots ?? 0);
  machines.update(tx, machine, { state: "reachable", protocol: PROTOCOL, report, free_slots });
  tx.effects.topics.add("workspace");
  offerSlots(tx);
  if (isBack) record(tx, "machine_changed", `The machine ${machine.name} is connected.`);
  if (!isBack && abilities(report) === abilities(machine.report)) return;
  tx.touch("machine", machine.id);
  tx.touch("machines_changed");
}

/** The part of a report that is not just capacity. */
function abilities(report: MachineReport | null): string {
  return JSON.stringify([report?.profiles, report?.labels, report?.os, report?.pricing]);
}

export function acceptReports(tx: Tx, machine: Machine, held: readonly HeldJob[]): void {
  for (const job of listAssignedJobs(tx, machine.id)) {
    const report = held.findLast(({ id }) => id === job.id);
    if (report?.attempt === job.attempt) acceptReport(tx, job, report);
  }
}

function acceptReport(tx: Tx, job: Job, { result, error, token_hash }: HeldJob): void {
  if (result?.kind === job.kind) {
    finishJob(tx, job, result);
  } else if (result || error) {
    const message =
      error?.message ?? `The host answered a ${words(job.kind)} job with another kind.`;
    if (job.kind === "launch") finishJob(tx, job, launchResult("not_started", message));
    else retryJob(tx, job, message, error?.retry_after_ms);
  } else if (token_hash && job.token_terms && !findToken(tx, token_hash)) {
    if (job.token_hash !== null) revokeToken(tx, job.token_hash);
    admitToken(tx, token_hash, job.token_terms);
    jobs.update(tx, job, { token_hash });
  }
}

/** All that a machine should hold, which is all that a ring would announce. */
export function assignmentsOf(tx: Tx, machine: Machine, held: readonly HeldJob[]): Assignment[] {
  tx.effects.answered.add(machine.id);
  return listAssignedJobs(tx, machine.id).map(({ id, attempt, spec, orders }) => {
    const isHeld = held.some((job) => job.id === id && job.attempt === attempt);
    return { id, attempt, spec: isHeld ? undefined : JSON.parse(spec), ...orders };
  });
}
