import { calcPrice } from "@pydantic/genai-prices";
import type { Usage } from "../../contract/usage.ts";

/** What one call costs by the table of genai-prices, in which cached tokens count as input too. */
export function listedCost(model: string, tokens: Usage): number | undefined {
  const { input_tokens, cached_tokens, output_tokens } = tokens;
  const usage = {
    input_tokens: input_tokens + cached_tokens,
    cache_read_tokens: cached_tokens,
    output_tokens,
  };
  return calcPrice(usage, model)?.total_price;
}
