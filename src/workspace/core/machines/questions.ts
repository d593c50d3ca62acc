import type { Pending } from "../../../contract/holds.ts";
import type { JobKind, ResultOf } from "../../../contract/jobs/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { type Subject, schedule, type Tx } from "../../kernel/index.ts";
import { findJob, type JobRequest, jobHolds, jobs, removeJob, runJob } from "./jobs.ts";

const ANSWER_WITHIN_MS = 5 * MINUTE_MS;
/** An answer that nobody collects goes stale, as the repository moves on. */
const COLLECT_WITHIN_MS = 30 * SECOND_MS;

/** For a call that needs a host: it answers `pending`, and the caller repeats it for the result. */
export function askHost<Kind extends JobKind>(
  tx: Tx,
  request: Omit<JobRequest<Kind>, "owner" | "name">,
): ResultOf<Kind> | Pending {
  const owner: Subject = {
    kind: "question",
    id: tx.ports.sha256(`${request.kind} ${request.key}`).slice(0, 32),
  };
  const isNew = findJob(tx, owner, request.kind) === undefined;
  const result = runJob(tx, { ...request, owner });
  if (isNew) schedule(tx, "question", owner.id, tx.now + ANSWER_WITHIN_MS);
  return result ?? { pending: true, holds: jobHolds(tx, owner) };
}

export function reconcileQuestion(tx: Tx, id: string): void {
  const job = jobs.find(tx, "WHERE owner_kind = 'question' AND owner_id = ?", id);
  if (!job) return;
  const expiresAt = job.changed_at + (job.result ? COLLECT_WITHIN_MS : ANSWER_WITHIN_MS);
  if (tx.now >= expiresAt) removeJob(tx, job);
  else schedule(tx, "question", id, expiresAt);
}
