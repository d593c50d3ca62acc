import { SetAside } from "../../../contract/jobs/index.ts";
import { syncMachine } from "../../../contract/operations/machines.ts";
import {
  type Assignment,
  type HeldJob,
  type MachineReport,
  PROTOCOL,
  type SyncRequest,
} from "../../../contract/sync.ts";
import type { Usage } from "../../../contract/usage.ts";
import {
  admitToken,
  assertFound,
  callerOf,
  findToken,
  handler,
  hook,
  record,
  revokeToken,
  survey,
  type Target,
  type Tx,
} from "../../kernel/index.ts";
import { finishJob, type Job, jobs, listAssignedJobs, retryJob } from "./jobs.ts";
import { isSilent, launchResult, renewLease } from "./lease.ts";
import { isAnswering } from "./placement.ts";
import { getMachine, type Machine, machines, offerSlots } from "./store.ts";

/** The conversations on a machine whose leftover processes may live on. */
export const lingeringSessions = survey<Machine, string>();

/** How much longer a night needs the machine awake. */
export const nightLeftMs = survey<Machine, number>();

/** All that a launch has used so far. */
export const usageReported = hook<{ launch: string; machine: string; usage: Usage }>();

export const workSetAside = hook<SetAside & { machine: string }>();

/** A machine is heard again after a silence. */
export const machineWoke = hook<{ machine: string }>();

export function callingMachine(tx: Tx): Target<Machine> {
  return { value: getMachine(tx, assertFound(callerOf(tx).machine, "a machine's token")) };
}

export const handleSync = handler(syncMachine, {
  target: callingMachine,
  run(tx, machine, request) {
    const reply = { jobs: [], lingering: [], night_left_ms: 0 };
    if (request.sequence <= machine.sequence) {
      return { ...reply, is_stale: true, sequence: machine.sequence };
    }

    recordPresence(tx, machine, request);
    // What was spent or set aside is worth knowing, even from a job that is no longer wanted.
    for (const {
      id,
      result,
      usage = result?.kind === "launch" ? result.usage : undefined,
    } of request.jobs) {
      if (usage) usageReported.run(tx, { launch: id, machine: machine.id, usage });
    }
    for (const work of request.jobs.flatMap(({ set_aside = [] }) => set_aside)) {
      workSetAside.run(tx, { ...work, machine: machine.id });
    }
    const held = new Map(request.jobs.map((job) => [job.id, job]));
    for (const job of listAssignedJobs(tx, machine.id)) {
      const report = held.get(job.id);
      if (report?.attempt === job.attempt) acceptReport(tx, job, report);
    }

    return (after) => {
      // The reply carries all that a ring would announce.
      after.effects.answered.add(machine.id);
      return {
        ...reply,
        is_stale: false,
        sequence: request.sequence,
        jobs: listAssignedJobs(after, machine.id).map((job) => assignment(job, held.get(job.id))),
        lingering: lingeringSessions.of(after, machine),
        night_left_ms: Math.max(0, ...nightLeftMs.of(after, machine)),
      };
    };
  },
});

function recordPresence(tx: Tx, machine: Machine, request: SyncRequest): void {
  const { sequence, load, machine: report } = request;
  if (isSilent(tx, machine)) machineWoke.run(tx, { machine: machine.id });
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
  tx.touch("everything");
}

/** The part of a report that is not just capacity. */
function abilities(report: MachineReport | null): string {
  return JSON.stringify([report?.profiles, report?.labels, report?.os, report?.pricing]);
}

function acceptReport(tx: Tx, job: Job, { result, error, token_hash }: HeldJob): void {
  if (result?.kind === job.kind) {
    finishJob(tx, job, result);
  } else if (result || error) {
    const message = error?.message ?? `The host answered a ${job.kind} job with another kind.`;
    if (job.kind === "launch") finishJob(tx, job, launchResult("not_started", message));
    else retryJob(tx, job, message, error?.retry_after_ms);
  } else if (token_hash && job.token_terms && !findToken(tx, token_hash)) {
    if (job.token_hash !== null) revokeToken(tx, job.token_hash);
    admitToken(tx, token_hash, job.token_terms);
    jobs.update(tx, job, { token_hash });
  }
}

function assignment(job: Job, held: HeldJob | undefined): Assignment {
  const spec = held?.attempt === job.attempt ? undefined : JSON.parse(job.spec);
  return { id: job.id, attempt: job.attempt, spec, ...job.orders };
}
