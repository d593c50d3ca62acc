import { expect, test } from "vitest";
import { duration, relativeTime } from "../src/client/format.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/contract/limits.ts";

test.each([
  [400, "<1s"],
  [45_000, "45s"],
  [59_700, "1m"],
  [102_000, "1m 42s"],
  [102 * MINUTE_MS, "1h 42m"],
  [HOUR_MS + 10_000, "1h"],
  [DAY_MS - 1_000, "1d"],
  [2 * DAY_MS + 4.6 * HOUR_MS, "2d 5h"],
])("%d ms read %s", (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test("a time is rounded to the nearest minute, whether it is past or to come", () => {
  expect(relativeTime(102 * MINUTE_MS - 5_000, 0)).toBe("in 1h 42m");
  expect(relativeTime(0, 170_000)).toBe("3m ago");
});
