import type { Ending, Report } from "../drivers/driver.ts";

/** An engine's final figure may correct a rounded one by this much. */
const ROUNDING_USD = 0.01;

/**
 * Stops a turn that has spent its budget. One whose last model call went past it may be about to
 * end by itself, so it is stopped at its next step or its next call.
 */
export function watchBudget(
  initial: number | null,
  report: Report,
  halt: (ending: Ending) => void,
) {
  let budget = initial;
  let spentWhenPassed: number | undefined;

  function check(isAtWork: boolean): void {
    const { usage, unpriced } = report;
    if (budget !== null && unpriced !== null && isAtWork)
      halt({ outcome: "unpriced", error: unpriced });
    const isSpent = budget !== null && usage.cost_usd >= budget;
    spentWhenPassed = isSpent ? (spentWhenPassed ?? usage.cost_usd) : undefined;
    if (spentWhenPassed === undefined) return;
    if (isAtWork || usage.cost_usd > spentWhenPassed + ROUNDING_USD)
      halt({ outcome: "stopped", error: null });
  }
  return { check, set: (next: number | null): void => void (budget = next) };
}
