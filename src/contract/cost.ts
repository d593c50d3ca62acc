// The dashboard uses this file, so it must not load zod.
import type { Cost, Usage } from "./usage.ts";

export const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 };

/** With a `sign` of -1 it subtracts. */
export function addCost(total: Cost, more: Cost, sign: 1 | -1 = 1): Cost {
  const sum = (name: keyof Cost) => (total[name] ?? 0) + sign * (more[name] ?? 0);
  return {
    cost_usd: sum("cost_usd"),
    estimated_usd: sum("estimated_usd") || undefined,
    unpriced_turns: sum("unpriced_turns") || undefined,
  };
}

export function addUsage(total: Usage, more: Usage, sign: 1 | -1 = 1): Usage {
  return {
    input_tokens: total.input_tokens + sign * more.input_tokens,
    output_tokens: total.output_tokens + sign * more.output_tokens,
    cached_tokens: total.cached_tokens + sign * more.cached_tokens,
    ...addCost(total, more, sign),
  };
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

/** `$1.20`, `about $1.20`, `$1.20 + unknown` or `unknown`. Undefined where no agent reported any use. */
export function describeCost(cost: Cost & Partial<Usage>): string | undefined {
  const { cost_usd, estimated_usd = 0, unpriced_turns = 0, input_tokens = 0 } = cost;
  if (cost_usd <= 0) return unpriced_turns > 0 || input_tokens > 0 ? "unknown" : undefined;
  const amount =
    cost_usd < 0.005 ? "under $0.01" : `${estimated_usd > 0 ? "about " : ""}${dollars(cost_usd)}`;
  return unpriced_turns > 0 ? `${amount} + unknown` : amount;
}
