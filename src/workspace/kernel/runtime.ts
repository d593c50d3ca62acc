import { words } from "../../contract/words.ts";
import type { Sql } from "../../storage/sql.ts";
import type { Extension } from "./extension.ts";
import type { Subject, SubjectKind } from "./subjects.ts";
import { backOff, findNextTimer, findTimer, removeTimer, type Steps, schedule } from "./timers.ts";
import { type Caller, type Effects, emptyEffects, type Ports, type Tx } from "./tx.ts";

/** Reconciles in one turn of the object. The rest is left to the alarm, so calls can get in. */
const DRAIN_BUDGET = 400;

/** These hand out capacity, so they run once everything else has said what it needs. */
const LAST_KINDS: readonly SubjectKind[] = ["slots", "queue"];

export type Signals = Pick<Effects, "rings" | "topics" | "revoked">;

export interface Runtime {
  transact<Result>(caller: Caller | null, body: (tx: Tx) => Result): Result;
  /** Reconciles what was touched or is due. */
  drain(): void;
  /** The hints to send for what has committed since the last call. */
  takeSignals(): Signals;
}

/**
 * Touches wait in memory, not in the timers table. That is safe because an object's synchronous
 * turn is stored as a whole, and `drain` stores whatever it did not reach before the turn ends.
 */
export function createRuntime(
  sql: Sql,
  ports: Ports,
  subjects: Readonly<Record<SubjectKind, Steps>>,
  wiring: readonly Extension[],
): Runtime {
  const extensions = new Map(wiring);
  const touched = new Map<string, Subject>();
  let signals: Signals = emptyEffects();

  function transact<Result>(caller: Caller | null, body: (tx: Tx) => Result): Result {
    const effects = emptyEffects();
    const tx: Tx = {
      sql,
      ports,
      caller,
      extensions,
      effects,
      now: ports.now(),
      touch: (kind, id = "") => void effects.touched.push({ kind, id }),
      newId: () => ports.random(12),
    };
    const result = sql.transaction(() => body(tx));

    for (const subject of effects.touched) touched.set(`${subject.kind} ${subject.id}`, subject);
    for (const name of ["rings", "topics", "revoked"] as const) {
      for (const value of effects[name]) signals[name].add(value);
    }
    for (const machine of effects.answered) signals.rings.delete(machine);
    return result;
  }

  function takeTouched(): Subject | undefined {
    let best: [string, Subject] | undefined;
    for (const entry of touched) {
      const rank = LAST_KINDS.indexOf(entry[1].kind);
      if (!best || rank < LAST_KINDS.indexOf(best[1].kind)) best = entry;
      if (rank < 0) break;
    }
    if (best) touched.delete(best[0]);
    return best?.[1];
  }

  /** Steps share a transaction, which is cheaper. If one throws, each is run again in its own. */
  function attempt(subject: Subject, dueAt: number | null): void {
    try {
      transact(null, (tx) => {
        if (dueAt !== null) removeTimer(tx, subject);
        for (const run of Object.values(subjects[subject.kind]))
          run(tx, subject.id, dueAt ?? tx.now);
        tx.effects.topics.add("workspace");
      });
    } catch {
      attemptApart(subject, dueAt);
    }
  }

  function attemptApart(subject: Subject, dueAt: number | null): void {
    const failures = (findTimer({ sql }, subject)?.failures ?? 0) + 1;
    if (dueAt !== null) transact(null, (tx) => removeTimer(tx, subject));
    const faults = Object.entries(subjects[subject.kind]).flatMap(([name, run]) => {
      try {
        transact(null, (tx) => run(tx, subject.id, dueAt ?? tx.now));
        return [];
      } catch (error) {
        ports.reportBug(error, `the step ${name} of ${subject.kind} ${subject.id}`);
        return `its step ${words(name)} threw ${String(error)}`;
      }
    });
    signals.topics.add("workspace");
    if (faults.length > 0)
      transact(null, (tx) => backOff(tx, subject, failures, faults.join("; ")));
  }

  function step(): boolean {
    const subject = takeTouched();
    if (subject) {
      attempt(subject, null);
      return true;
    }
    const timer = findNextTimer({ sql });
    if (!timer || timer.due_at > ports.now()) return false;
    attempt(timer, timer.due_at);
    return true;
  }

  return {
    transact,

    drain() {
      for (let steps = 0; steps < DRAIN_BUDGET; steps++) if (!step()) break;
      if (touched.size > 0) {
        transact(null, (tx) => {
          for (const { kind, id } of touched.values()) schedule(tx, kind, id, tx.now);
        });
        touched.clear();
      }
    },

    takeSignals() {
      const taken = signals;
      signals = emptyEffects();
      return taken;
    },
  };
}
