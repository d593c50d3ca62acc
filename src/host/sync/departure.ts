import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../client/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import type { Link } from "./link.ts";

const LOOK_MS = 200;
const ASK_AGAIN_MS = 2 * SECOND_MS;
/** How long a host that wants to exit goes on trying a server that does not answer. */
const PATIENCE_MS = MINUTE_MS;

export interface DepartureTerms {
  /** Aborts when the host is told to stop. */
  readonly stop: AbortSignal;
  /** Without it, the host stays until it is told to stop. */
  readonly idleMs?: number;
}

/** What the host knows of its work for one link. */
export interface Activity {
  /** It holds a job that someone waits for. */
  isWorking(): boolean;
  /** When it last did, by `performance.now()`. */
  workedAt(): number;
  /** A job still runs, even one that is no longer wanted and only sends its transcript. */
  isRunning(): boolean;
  isUnlinked(): boolean;
}

export interface Departure {
  /** `unlinked` and `unheard` mean that nothing could be handed over. */
  readonly ending: "left" | "unlinked" | "unheard";
  /** Why some of its work is on this disk alone. */
  readonly problems: readonly string[];
}

/** Resolves once a host may exit, as far as one workspace is concerned. */
export async function depart(
  link: Link,
  activity: Activity,
  { stop, idleMs }: DepartureTerms,
): Promise<Departure> {
  const isIdle = () =>
    idleMs !== undefined &&
    !activity.isWorking() &&
    performance.now() - activity.workedAt() >= idleMs;
  let isLeaving = false;
  let askAt = 0;
  let failingSince: number | undefined;

  for (; ; await sleep(LOOK_MS)) {
    if (activity.isUnlinked()) return { ending: "unlinked", problems: [] };
    if (stop.aborted && !link.stored.is_ephemeral) return { ending: "left", problems: [] };
    const isDue = isLeaving
      ? !activity.isRunning()
      : stop.aborted || (isIdle() && performance.now() >= askAt);
    if (!isDue) continue;
    try {
      // The workspace must have every result, and the host every job, before either decides.
      await link.sync();
      const { state, unpublished } = await link.client.call(
        "leave_workspace",
        { only_if_idle: !stop.aborted },
        { idempotencyKey: null, signal: AbortSignal.timeout(PATIENCE_MS) },
      );
      if (state === "left") return { ending: "left", problems: unpublished };
      isLeaving = state === "leaving";
      failingSince = undefined;
      if (isLeaving) void link.sync();
    } catch (error) {
      // Even if only the last reply was lost, that was the one to say what is left behind.
      if (error instanceof Refusal && error.status === 401)
        return { ending: "unlinked", problems: [] };
      failingSince ??= performance.now();
      if (performance.now() - failingSince >= PATIENCE_MS)
        return { ending: "unheard", problems: [messageOf(error)] };
    }
    askAt = performance.now() + ASK_AGAIN_MS;
  }
}
