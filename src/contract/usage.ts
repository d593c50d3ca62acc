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
