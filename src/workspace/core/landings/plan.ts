import { LIMITS } from "../../../contract/limits.ts";
import type { Line } from "./store.ts";

/** A task that has passed its gates and may merge. */
interface Ready {
  readonly id: string;
  /** Tasks share a candidate only if they would be merged and tested in the same way. */
  readonly trainKind: string;
  readonly mustGoAlone: boolean;
}

interface LineFacts {
  readonly line: Pick<Line, "suspects" | "blocked" | "halted_by">;
  /** Oldest first. While the base is red, only those that would mend it. */
  readonly ready: readonly Ready[];
  /** How many more may merge. */
  readonly allowance: number;
}

interface LinePlan {
  readonly train: readonly string[];
  readonly suspects: readonly string[];
  readonly retryAt?: number;
}

/** Who boards next: all who are ready, or half of those that failed together. */
export function planLine({ line, ready, allowance }: LineFacts, now: number): LinePlan {
  const wait = { train: [], suspects: line.suspects };
  if (line.halted_by !== null) return wait;
  if (line.blocked && line.blocked.retry_at > now)
    return { ...wait, retryAt: line.blocked.retry_at };

  const suspects = line.suspects.flatMap((id) => ready.find((task) => task.id === id) ?? []);
  const pool = suspects.length > 0 ? suspects.slice(0, Math.ceil(suspects.length / 2)) : ready;
  const size = Math.min(pool[0]?.mustGoAlone ? 1 : LIMITS.train_tasks, Math.max(0, allowance));
  const train = pool.filter(({ trainKind }) => trainKind === pool[0]?.trainKind).slice(0, size);
  return { train: train.map(({ id }) => id), suspects: suspects.map(({ id }) => id) };
}
