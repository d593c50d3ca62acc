import type { Ending, Report } from "../drivers/driver.ts";
import type { Order } from "./order.ts";

/** An engine's final figure may correct a rounded one by this much. */
const ROUNDING_USD = 0.01;
/** What a step is assumed to cost until a turn has shown it: dear, so that it is asked in time. */
const UNREPORTED_STEP_USD = 0.5;
const FEWEST_STEPS = 2;

/**
 * Stops a turn that has spent its budget. One whose last model call went past it may be about to
 * end by itself, so it is stopped at its next step or its next call.
 */
export function watchBudget(
  { budget_usd, step_usd = UNREPORTED_STEP_USD }: Pick<Order, "budget_usd" | "step_usd">,
  report: Report,
  halt: (ending: Ending) => void,
) {
  let budget = budget_usd;
  let allSteps = 0;
  let isAsking = false;
  let spentWhenPassed: number | undefined;
  let unreported = { after_usd: 0, steps: 0 };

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

  /** For an agent that gives its cost only when its turn ends. Stopping it makes it say. */
  function countStep(): void {
    const { cost_usd } = report.usage;
    const steps = unreported.after_usd === cost_usd ? unreported.steps + 1 : 1;
    unreported = { after_usd: cost_usd, steps };
    allSteps += 1;
    if (budget === null || steps < FEWEST_STEPS || cost_usd + steps * step_usd < budget) return;
    isAsking = true;
    halt({ outcome: "stopped", error: null });
  }

  /** Gives what the next turn may assume of a step. A context grows, so that is twice this turn's. */
  function settle(): number | undefined {
    const { cost_usd, unpriced_turns } = report.usage;
    if (unpriced_turns && isAsking)
      report.unpriced ??= "The agent does not say what a turn has cost when it is stopped.";
    return unpriced_turns || allSteps === 0 ? undefined : (2 * cost_usd) / allSteps;
  }

  return { check, countStep, settle, set: (next: number | null): void => void (budget = next) };
}
