import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import type { Tx } from "./tx.ts";

/** At the usual back-off, that is about two minutes of failing. */
const STUCK_AFTER = 8;
const LONGEST_BACKOFF_MS = 5 * MINUTE_MS;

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

export function backoffOf({ count }: Streak): number {
  return Math.min(SECOND_MS * 2 ** (count - 1), LONGEST_BACKOFF_MS);
}

/** The owner is asked about it. Whoever ends such a streak touches `stuck`. */
export function isStuck(streak: Streak | null | undefined): boolean {
  return (streak?.count ?? 0) >= STUCK_AFTER;
}
