import { createHash } from "node:crypto";
import { JobResult, type JobSpec } from "../contract/jobs/index.ts";
import { LIMITS } from "../contract/limits.ts";
import { redact } from "../contract/redact.ts";
import type { HeldJob } from "../contract/sync.ts";
import { HostError, hasCode, messageOf } from "./host-error.ts";
import type { JournalEntry, Outcome } from "./journal.ts";
import { resultOf } from "./launch/index.ts";
import { exitWith } from "./launch/supervisor.ts";
import { shorten } from "./text.ts";

const RESULTS_BYTES = LIMITS.request_bytes * 0.85;

/** Whatever happens gives an outcome that a sync can carry: one that it cannot would block all. */
export async function outcomeOf(spec: JobSpec, work: () => Promise<JobResult>): Promise<Outcome> {
  try {
    const result = JobResult.parse(await work());
    if (sizeOf(result) <= RESULTS_BYTES) return { result };
    throw new HostError(
      `Its result is larger than the ${RESULTS_BYTES} bytes that a sync carries.`,
    );
  } catch (error) {
    const advice = hasCode(error, "ENOSPC") ? " Free some disk space; `sluice gc` may help." : "";
    const message = shorten(redact(messageOf(error) + advice), 4_000);
    if (spec.kind === "launch") {
      return { result: resultOf(exitWith("failed", message, spec.session_ref), null) };
    }
    const retry_after_ms = error instanceof HostError ? error.retryAfterMs : undefined;
    return { error: { message, retry_after_ms } };
  }
}

/** Outcomes that do not fit are held back, and their jobs appear to be running still. */
export function reportJobs(entries: readonly JournalEntry[]) {
  let room = RESULTS_BYTES + 100;
  let isPartial = false;
  const jobs = entries.map(({ id, attempt, token, outcome }): HeldJob => {
    const token_hash = token && createHash("sha256").update(token).digest("hex");
    const bytes = outcome ? sizeOf(outcome) : 0;
    if (bytes > room) {
      isPartial = true;
      return { id, attempt, token_hash };
    }
    room -= bytes;
    return { id, attempt, token_hash, ...outcome };
  });
  return { jobs, isPartial };
}

function sizeOf(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}
