import { backoffMs } from "../../../contract/backoff.ts";
import type { Hold } from "../../../contract/holds.ts";
import type {
  JobKind,
  JobResult,
  JobSpec,
  ResultOf,
  SpecOf,
} from "../../../contract/jobs/index.ts";
import { HOUR_MS } from "../../../contract/limits.ts";
import type { Assignment } from "../../../contract/sync.ts";
import { words } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import {
  assertFound,
  clockTime,
  isStuck,
  lengthen,
  revokeToken,
  type Streak,
  type Subject,
  type SubjectKind,
  schedule,
  type TokenTerms,
  type Tx,
} from "../../kernel/index.ts";
import {
  explainJobPlacement,
  isAnswering,
  type Needs,
  placeJob,
  unreachableHold,
} from "./placement.ts";
import { addFreeSlots, getMachine } from "./store.ts";

/** Work for a host. An owner has at most one job of each name, and is touched by its result. */
export interface Job {
  readonly owner_kind: SubjectKind;
  readonly owner_id: string;
  readonly name: string;
  /** What the job is about. Asking for the same name with another key replaces it. */
  readonly key: string;
  readonly id: string;
  readonly attempt: number;
  readonly kind: JobKind;
  readonly needs: Needs;
  /** JSON, parsed only when it is sent. */
  readonly spec: string;
  /** Null while it waits, and again once it has a result. */
  readonly machine: string | null;
  readonly result: JobResult | null;
  readonly error: (Streak & { message: string; machine: string; retry_at: number }) | null;
  /** For a launch: what its token may do, and the token's hash once the host has made it. */
  readonly token_terms: TokenTerms | null;
  readonly token_hash: string | null;
  readonly orders: Pick<Assignment, "stop" | "messages" | "budget_usd" | "is_spare">;
  /** Where it got its result. */
  readonly ran_on: string | null;
  /** When it was asked for, or got its result. */
  readonly changed_at: number;
}

export const jobs = table<Job, "owner_kind" | "owner_id" | "name">("jobs", {
  key: ["owner_kind", "owner_id", "name"],
  json: ["needs", "result", "error", "token_terms", "orders"],
  isCached: true,
});

const OF_OWNER = "WHERE owner_kind = ? AND owner_id = ?";

export function findJob(tx: Tx, owner: Subject, name: string): Job | undefined {
  return jobs.get(tx, owner.kind, owner.id, name);
}

export function listAssignedJobs(tx: Tx, machine: string): Job[] {
  return jobs.list(tx, "WHERE machine = ? AND result IS NULL", machine);
}

export interface JobRequest<Kind extends JobKind> {
  readonly owner: Subject;
  readonly kind: Kind;
  /** Default: its kind. */
  readonly name?: string;
  readonly key: string;
  readonly needs: Needs;
  readonly orders?: Job["orders"];
  spec(): Omit<SpecOf<Kind>, "kind">;
}

/** Asks for a job, and gives its result once. Until then, and after an error, it gives nothing. */
export function runJob<Kind extends JobKind>(
  tx: Tx,
  request: JobRequest<Kind>,
): ResultOf<Kind> | undefined {
  const { owner, kind, key, needs, name = kind, orders = {} } = request;
  const job = findJob(tx, owner, name);
  if (job?.key === key) {
    orderJob(tx, job, orders);
    return takeResult(tx, job, kind);
  }
  if (job) removeJob(tx, job);

  const machine = placeJob(tx, needs, null)?.id ?? null;
  const spec = { kind, ...request.spec() };
  createJob(
    tx,
    owner,
    { name, key, kind, needs, machine, id: tx.newId(), token_terms: null, orders },
    spec,
  );
  return undefined;
}

export function createJob(
  tx: Tx,
  owner: Subject,
  job: Pick<Job, "name" | "key" | "id" | "kind" | "needs" | "machine" | "token_terms" | "orders">,
  spec: Pick<JobSpec, "kind">,
): void {
  jobs.insert(tx, {
    ...job,
    owner_kind: owner.kind,
    owner_id: owner.id,
    attempt: 1,
    spec: JSON.stringify(spec),
    result: null,
    error: null,
    token_hash: null,
    ran_on: null,
    changed_at: tx.now,
  });
  if (job.machine === null) return;
  tx.effects.rings.add(job.machine);
  if (job.kind === "launch") addFreeSlots(tx, job.machine, -1);
}

export function takeResult<Kind extends JobKind>(
  tx: Tx,
  job: Job,
  kind: Kind,
): ResultOf<Kind> | undefined {
  if (job.result?.kind !== kind) return undefined;
  removeJob(tx, job);
  return job.result as ResultOf<Kind>;
}

export function cancelJob(tx: Tx, owner: Subject, name: string): void {
  const job = findJob(tx, owner, name);
  if (job) removeJob(tx, job);
}

export function cancelJobs(tx: Tx, owner: Subject): void {
  for (const job of jobs.list(tx, OF_OWNER, owner.kind, owner.id)) removeJob(tx, job);
}

export function removeJob(tx: Tx, job: Job): void {
  release(tx, job);
  jobs.delete(tx, job);
}

/** Gives back what the job held on its machine, whose next sync then drops it. */
function release(tx: Tx, job: Job): void {
  if (isStuck(job.error)) tx.touch("stuck");
  if (job.token_hash !== null) revokeToken(tx, job.token_hash);
  if (job.machine === null) return;
  tx.effects.rings.add(job.machine);
  if (job.kind === "launch") addFreeSlots(tx, job.machine, 1);
}

export function finishJob(tx: Tx, job: Job, result: JobResult): void {
  release(tx, job);
  jobs.update(tx, job, {
    result,
    machine: null,
    ran_on: job.machine,
    token_hash: null,
    spec: "",
    changed_at: tx.now,
  });
  tx.touch(job.owner_kind, job.owner_id);
}

/** Tells a live launch to stop, gives it messages or a new budget, or says whether a check is spare. */
export function orderJob(tx: Tx, job: Job, orders: Job["orders"]): void {
  const merged = { ...job.orders, ...orders };
  if (job.result !== null || JSON.stringify(merged) === JSON.stringify(job.orders)) return;
  jobs.update(tx, job, { orders: merged });
  if (job.machine !== null) tx.effects.rings.add(job.machine);
}

/** The new attempt replaces the old one: whatever that reports later is ignored. */
export function requeueJob(tx: Tx, job: Job, error: Job["error"] = job.error): void {
  release(tx, job);
  jobs.update(tx, job, { attempt: job.attempt + 1, machine: null, error });
  tx.touch("jobs");
  tx.touch(job.owner_kind, job.owner_id);
}

/** An infrastructure error is never a verdict: the job is offered again, and in time the owner is asked. */
export function retryJob(tx: Tx, job: Job, message: string, retryAfterMs: number = 0): void {
  const streak = lengthen(tx, job.error);
  const retry_at = tx.now + Math.max(backoffMs(streak.count), Math.min(retryAfterMs, HOUR_MS));
  requeueJob(tx, job, {
    ...streak,
    message,
    machine: assertFound(job.machine, "a machine"),
    retry_at,
  });
}

export function reconcileWaitingJobs(tx: Tx): void {
  for (const job of jobs.list(tx, "WHERE machine IS NULL AND result IS NULL")) {
    if (job.error && job.error.retry_at > tx.now) {
      schedule(tx, "jobs", "", job.error.retry_at);
      continue;
    }
    const machine = placeJob(tx, job.needs, job.error?.machine ?? null);
    if (!machine) continue;
    jobs.update(tx, job, { machine: machine.id });
    tx.effects.rings.add(machine.id);
  }
}

/** Why an owner's jobs are not simply running. */
export function jobHolds(tx: Tx, owner: Subject): Hold[] {
  return jobs.list(tx, `${OF_OWNER} AND result IS NULL`, owner.kind, owner.id).flatMap((job) => {
    const holds = placementHolds(tx, job);
    if (!job.error) return holds;
    const retry = job.machine === null ? `at ${clockTime(tx, job.error.retry_at)}` : "now";
    const reason = `The ${words(job.name)} step failed, and is tried again ${retry}: ${job.error.message}`;
    return [{ kind: "infrastructure", reason }, ...holds];
  });
}

function placementHolds(tx: Tx, job: Job): Hold[] {
  if (job.machine !== null) {
    const machine = getMachine(tx, job.machine);
    return isAnswering(machine) ? [] : [unreachableHold(tx, machine)];
  }
  const isPlaceable = placeJob(tx, job.needs, null) !== undefined;
  return isPlaceable ? [] : explainJobPlacement(tx, job.needs);
}

export function listLiveLaunchJobs(tx: Tx): Job[] {
  return jobs.list(tx, "WHERE owner_kind = 'session' AND result IS NULL");
}

/** A call that waits for a host gives up by itself. */
export function listStuckJobs(tx: Tx): Job[] {
  const failing = jobs.list(
    tx,
    "WHERE error IS NOT NULL AND result IS NULL AND owner_kind != 'question'",
  );
  return failing.filter(({ error }) => isStuck(error));
}

export function retryJobNow(tx: Tx, job: Job): void {
  jobs.update(tx, job, { error: null });
  tx.touch("jobs");
}
