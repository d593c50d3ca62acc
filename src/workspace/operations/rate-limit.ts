import { phrase } from "../../contract/phrase.ts";
import { LIMITS, MINUTE_MS, theLimit } from "../../contract/limits.ts";
import { Refusal } from "../../contract/refusal.ts";

/** Counts each launch's calls in the current minute, in memory: a read must not cost a write. */
export function createRateLimit(): (launch: string, now: number) => void {
  const calls = new Map<string, number>();
  let endsAt = 0;

  return (launch, now) => {
    if (now >= endsAt) {
      calls.clear();
      endsAt = now + MINUTE_MS;
    }
    const count = (calls.get(launch) ?? 0) + 1;
    calls.set(launch, count);
    if (count <= LIMITS.launch_calls_per_minute) return;

    throw new Refusal(
      "rate_limited",
      phrase`This launch is past ${theLimit("launch_calls_per_minute")}. Wait, and call less often.`,
      { retry_after_ms: endsAt - now },
    );
  };
}
