import type { UsageWindow } from "../../../contract/jobs/index.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";

export interface Delay {
  readonly source: "rate_limit_info" | "usage_api" | "fallback_ladder";
  readonly target_at: number;
  readonly resets_at: number | null;
}

const SPENT = 0.95;
/** The provider's clock may be a little behind ours. */
const MARGIN_MS = 30 * SECOND_MS;
const LADDER_MINUTES = [15, 30, 60, 180, 300];

function latestReset(windows: readonly UsageWindow[], now: number): number | null {
  const resets = windows.flatMap(({ used, resets_at }) =>
    used >= SPENT && resets_at !== null ? resets_at : [],
  );
  const latest = Math.round(Math.max(...resets));
  const delayMs = latest + MARGIN_MS - now;
  return delayMs > 0 && delayMs <= DAY_MS ? latest : null;
}

export function ladderDelay(retries: number, now: number): Delay {
  const minutes = LADDER_MINUTES[Math.min(retries, LADDER_MINUTES.length - 1)] ?? 0;
  return { source: "fallback_ladder", target_at: now + minutes * MINUTE_MS, resets_at: null };
}

/** The first usable source: what this launch reported, what the account last did, the ladder. */
export function quotaDelay(
  reported: readonly UsageWindow[],
  known: readonly UsageWindow[],
  retries: number,
  now: number,
): Delay {
  const sources = [
    ["rate_limit_info", reported],
    ["usage_api", known.filter(({ name }) => name === "five_hour")],
  ] as const;
  for (const [source, windows] of sources) {
    const resets_at = latestReset(windows, now);
    if (resets_at !== null) return { source, resets_at, target_at: resets_at + MARGIN_MS };
  }
  return ladderDelay(retries, now);
}

const DURATIONS_MS: Record<string, number> = { five_hour: 5 * HOUR_MS, seven_day: 7 * DAY_MS };
const NEAR_CAP = 0.9;
const STALE_MS = 30 * MINUTE_MS;

/** Whether a window, at the pace it has been used so far, is spent before it resets. */
export function isRunningOut(
  { name, used, resets_at, duration_ms }: UsageWindow,
  sampledAt: number,
  now: number,
): boolean {
  if (resets_at !== null && resets_at <= now) return false;
  if (used >= NEAR_CAP && now - sampledAt > STALE_MS)
    return resets_at !== null || now - sampledAt < DAY_MS;

  const durationMs = duration_ms ?? DURATIONS_MS[name];
  if (resets_at === null || durationMs === undefined) return false;
  // Early in a window one launch would look like a trend, so a fifth of it is taken to have passed.
  const elapsed = Math.max(0.2, 1 - (resets_at - now) / durationMs);
  return used / elapsed > 1;
}
