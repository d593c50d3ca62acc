import { MINUTE_MS, SECOND_MS } from "./limits.ts";

/** The wait after so many failures in a row: it doubles each time, up to a ceiling. */
export function backoffMs(
  failures: number,
  { firstMs = SECOND_MS, longestMs = 5 * MINUTE_MS } = {},
): number {
  return Math.min(firstMs * 2 ** (failures - 1), longestMs);
}
