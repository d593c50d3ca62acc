import { words } from "../../contract/words.ts";
import { backoffMs } from "../../contract/backoff.ts";
import type { Hold } from "../../contract/holds.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { table } from "../../storage/table.ts";
import type { Subject, SubjectKind } from "./subjects.ts";
import { clip } from "./text.ts";
import type { Tx } from "./tx.ts";

interface Timer extends Subject {
  readonly due_at: number;
  readonly failures: number;
  readonly error: string | null;
}

const timers = table<Timer, "kind" | "id">("timers", { key: ["kind", "id"], isCached: true });

/** Reconciles a subject no later than `at`. An earlier timer for it stays as it is. */
export function schedule(tx: Tx, kind: SubjectKind, id: string, at: number): void {
  timers.run(
    tx,
    `INSERT INTO timers (kind, id, due_at) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET due_at = excluded.due_at WHERE due_at > excluded.due_at`,
    kind,
    id,
    Math.ceil(at),
  );
}

/** Moves a timer to `at`, but only if it would fire before `unlessAfter`: most calls write nothing. */
export function postpone(tx: Tx, subject: Subject, at: number, unlessAfter: number): void {
  timers.run(
    tx,
    `INSERT INTO timers (kind, id, due_at) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET due_at = excluded.due_at WHERE due_at < ?`,
    subject.kind,
    subject.id,
    at,
    unlessAfter,
  );
}

export function findNextTimer(tx: Pick<Tx, "sql">): Timer | undefined {
  return timers.find(tx, "ORDER BY due_at");
}

export function removeTimer(tx: Tx, subject: Subject): void {
  timers.delete(tx, subject);
}

const VISIBLE_AFTER_FAILURES = 5;

/** Tries a failing subject again, but no later than its sound steps asked for. */
export function backOff(tx: Tx, { kind, id }: Subject, failures: number, error: string): void {
  const retryAt = tx.now + backoffMs(failures, { longestMs: 10 * MINUTE_MS });
  const due_at = Math.min(retryAt, timers.get(tx, kind, id)?.due_at ?? retryAt);
  timers.put(tx, { kind, id, due_at, failures, error: clip(error, 500) });
}

export function findTimer(tx: Pick<Tx, "sql">, { kind, id }: Subject): Timer | undefined {
  return timers.get(tx, kind, id);
}

/** Steps that keep failing: those of some subjects, or else the first few of any. */
export function faultHolds(tx: Tx, subjects?: readonly Subject[]): Hold[] {
  const some = timers.list(tx, `WHERE failures >= ${VISIBLE_AFTER_FAILURES} LIMIT 20`);
  const own =
    subjects && some.length > 0 ? subjects.flatMap((each) => findTimer(tx, each) ?? []) : some;
  return own
    .filter(({ failures }) => failures >= VISIBLE_AFTER_FAILURES)
    .map(({ kind, id, error }) => ({
      kind: "fault",
      reason: `Sluice keeps failing on ${words(kind)} ${id} and will try again: ${error}`,
    }));
}

/**
 * The steps that reconcile a subject, by name and in order. Each reads current rows and does what
 * is missing, so running it twice changes nothing. It may run before its time, so it schedules its
 * next deadline every time.
 */
export type Steps = Readonly<Record<string, (tx: Tx, id: string, dueAt: number) => unknown>>;

/** Makes steps that each get the subject's row afresh, and run only in some of its states. */
export function stagesOf<Row extends { readonly state: string }>(
  find: (tx: Tx, id: string) => Row | undefined,
) {
  return (states: readonly Row["state"][], run: (tx: Tx, row: Row) => unknown) =>
    (tx: Tx, id: string): void => {
      const row = find(tx, id);
      if (row && states.includes(row.state)) run(tx, row);
    };
}

/** The ids of the subjects of one kind whose timers fire by `at`. */
export function listDueBy(tx: Tx, kind: SubjectKind, at: number): string[] {
  return timers.list(tx, "WHERE kind = ? AND due_at <= ?", kind, at).map(({ id }) => id);
}
