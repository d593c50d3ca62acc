import { rmSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { JobSpec } from "../../contract/jobs/index.ts";
import { HeldJob } from "../../contract/sync.ts";
import { listRecords, writeRecord } from "../disk/files.ts";
import type { HostPaths } from "../home/paths.ts";
import { jobKey } from "./plan.ts";

const Outcome = HeldJob.pick({ result: true, error: true, set_aside: true });
export type Outcome = z.infer<typeof Outcome>;

/** What must survive a crash: every launch from its acceptance, and every unacknowledged result. */
export interface JournalEntry {
  /** The link that it came by. */
  readonly machine: string;
  readonly id: string;
  readonly attempt: number;
  readonly spec: JobSpec;
  /** A launch's own token. */
  readonly token?: string;
  readonly outcome?: Outcome;
}

export function entryKey(entry: Pick<JournalEntry, "machine" | "id" | "attempt">): string {
  return `${entry.machine}-${jobKey(entry)}`;
}

/** A job of another protocol is left out: the workspace asks for it again in this one. */
export function readJournal(paths: HostPaths): JournalEntry[] {
  return listRecords<JournalEntry>(paths.journal).flatMap((entry) => {
    const { data: spec } = JobSpec.safeParse(entry.spec);
    const outcome = Outcome.optional().safeParse(entry.outcome);
    return spec && outcome.success ? { ...entry, spec, outcome: outcome.data } : [];
  });
}

export function writeEntry(paths: HostPaths, entry: JournalEntry): void {
  const { machine, id, attempt, spec, token, outcome } = entry;
  writeRecord(fileOf(paths, entry), { machine, id, attempt, spec, token, outcome });
}

export function removeEntry(paths: HostPaths, entry: JournalEntry): void {
  rmSync(fileOf(paths, entry), { force: true });
}

function fileOf(paths: HostPaths, entry: JournalEntry): string {
  return join(paths.journal, `${entryKey(entry)}.json`);
}
