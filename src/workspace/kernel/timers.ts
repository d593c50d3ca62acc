import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { table } from "../../storage/table.ts";
import { type Extension, extensionPoint } from "./extension.ts";
import type { Hold } from "./holds.ts";
import type { Subject, Tx } from "./tx.ts";

export interface Timer extends Subject {
  readonly due_at: number;
  readonly failures: number;
  readonly error: string | null;
}

const timers = table<Timer, "kind" | "id">("timers", { key: ["kind", "id"], isCached: true });

/**
 * Reads current rows and does what is missing, so running it twice changes nothing. It may run
 * before its time, so it schedules its next deadline every time.
 */
export type Reconciler = (tx: Tx, id: string, dueAt: number) => void;

const reconcilers = extensionPoint<{ kind: string; run: Reconciler }>();

export function reconciles(kind: string, run: Reconciler): Extension {
  return reconcilers.add({ kind, run });
}

export function reconcile(tx: Tx, { kind, id }: Subject, dueAt: number): void {
  for (const reconciler of reconcilers.in(tx)) {
    if (reconciler.kind === kind) reconciler.run(tx, id, dueAt);
  }
}

/** Reconciles a subject no later than `at`. An earlier timer for it stays as it is. */
export function schedule(tx: Tx, kind: string, id: string, at: number): void {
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

/** A reconciler that throws backs off alone. */
export function backOff(tx: Tx, { kind, id }: Subject, error: unknown): void {
  const failures = (timers.get(tx, kind, id)?.failures ?? 0) + 1;
  const due_at = tx.now + Math.min(SECOND_MS * 2 ** (failures - 1), 10 * MINUTE_MS);
  timers.put(tx, { kind, id, due_at, failures, error: String(error).slice(0, 500) });
}

/** Reconcilers that keep failing: all of them, or those of one subject. */
export function faultHolds(tx: Tx, id?: string): Hold[] {
  const failing = timers.list(tx, `WHERE failures >= ${VISIBLE_AFTER_FAILURES} LIMIT 20`);
  return failing
    .filter((timer) => id === undefined || timer.id === id)
    .map((timer) => ({
      kind: "fault",
      reason: `Sluice keeps failing on ${timer.kind} ${timer.id} and will try again: ${timer.error}`,
    }));
}
