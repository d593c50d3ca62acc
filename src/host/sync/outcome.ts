import { createHash } from "node:crypto";
import { JobResult, type JobSpec, SetAside } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { HeldJob } from "../../contract/sync.ts";
import { describeError, HostError, isDiskFull } from "../wording/host-error.ts";
import { entryKey, type JournalEntry, type Outcome } from "./journal.ts";
import { resultOf } from "../launch/index.ts";
import { launchFolder } from "../launch/order.ts";
import { exitWith } from "../launch/supervisor.ts";
import { readUsage } from "../launch/usage.ts";
import type { HostPaths } from "../home/paths.ts";

const RESULTS_BYTES = LIMITS.request_bytes * 0.85;

/** Whatever happens gives an outcome that a sync can carry: one that it cannot would block all. */
export async function outcomeOf(
  spec: JobSpec,
  work: (setAside: SetAside[]) => Promise<JobResult>,
): Promise<Outcome> {
  const setAside: SetAside[] = [];
  const outcome = await attempt(spec, () => work(setAside));
  return setAside.length > 0
    ? { ...outcome, set_aside: setAside.slice(-LIMITS.findings) }
    : outcome;
}

async function attempt(spec: JobSpec, work: () => Promise<JobResult>): Promise<Outcome> {
  try {
    const result = JobResult.parse(await work());
    if (sizeOf(result) <= RESULTS_BYTES) return { result };
    throw new HostError(
      `Its result is larger than the ${RESULTS_BYTES} bytes that a sync carries.`,
    );
  } catch (error) {
    const message = describeError(error);
    if (spec.kind === "launch") {
      const outcome = isDiskFull(message) ? "deferred" : "failed";
      return { result: resultOf(exitWith(outcome, message, spec.session_ref), null) };
    }
    const retry_after_ms = error instanceof HostError ? error.retryAfterMs : undefined;
    return { error: { message, retry_after_ms } };
  }
}

/** Outcomes that do not fit are held back, and their jobs appear to be running still. */
export function reportJobs(paths: HostPaths, entries: readonly JournalEntry[]) {
  let room = RESULTS_BYTES + 100;
  let isPartial = false;
  const jobs = entries.map((entry): HeldJob => {
    const { id, attempt, token, outcome } = entry;
    const token_hash = token && createHash("sha256").update(token).digest("hex");
    if (token && !outcome)
      return { id, attempt, token_hash, usage: readUsage(launchFolder(paths, entryKey(entry))) };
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
