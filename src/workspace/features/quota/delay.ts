import type { UsageWindow } from "../../../contract/jobs/index.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";

export interface Delay {
  readonly source: "rate_limit_info" | "usage_api" | "fallback_ladder";
  readonly target_at: number;
  readonly resets_at: number | null;
}

export const SOURCES: Readonly<Record<Delay["source"], string>> = {
  rate_limit_info: "the reset that the agent reported",
  usage_api: "the account's last known reset",
  fallback_ladder: "no usable reset is known",
};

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
