import * as z from "zod";

/** What some turns of agents have cost, and how well that is known. */
export const Cost = z.object({
  cost_usd: z.number().min(0),
  /** The part of `cost_usd` that comes from a table of prices, and not from the engine. */
  estimated_usd: z.number().min(0).optional(),
  /** The turns that `cost_usd` leaves out, since their cost is unknown. */
  unpriced_turns: z.number().min(0).optional(),
});
export type Cost = z.infer<typeof Cost>;

export const Usage = Cost.extend({
  input_tokens: z.number().min(0),
  output_tokens: z.number().min(0),
  cached_tokens: z.number().min(0),
});
export type Usage = z.infer<typeof Usage>;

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
