import type { Tx } from "./tx.ts";

/** At the usual back-off, that is about two minutes of failing. */
const STUCK_AFTER = 8;
/** Failures in a row of something that Sluice retries by itself. */
export interface Streak {
  readonly count: number;
  readonly since?: number;
}

export function lengthen(tx: Tx, before: Streak | null | undefined): Streak {
  const streak = { count: (before?.count ?? 0) + 1, since: before?.since ?? tx.now };
  if (isStuck(streak)) tx.touch("stuck");
  return streak;
}

/** The owner is asked about it. Whoever ends such a streak touches `stuck`. */
export function isStuck(streak: Streak | null | undefined): boolean {
  return (streak?.count ?? 0) >= STUCK_AFTER;
}
