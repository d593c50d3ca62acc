import type { Usage } from "../../contract/usage.ts";
import type { HostConfig } from "../home/config.ts";

/** Prices one model call, for an engine that reports only tokens. Undefined if the model has no price. */
export type Pricer = (model: string, tokens: Usage) => Usage | undefined;

/** The table is large, so only those who need it load it. */
export async function loadPricer(own: HostConfig["prices"]): Promise<Pricer> {
  const { listedCost } = await import("./table.ts");
  return (model, tokens) => {
    const price = Object.hasOwn(own, model) ? own[model] : undefined;
    const cost_usd = price
      ? (tokens.input_tokens * price.input +
          tokens.cached_tokens * (price.cached_input ?? price.input) +
          tokens.output_tokens * price.output) /
        1e6
      : listedCost(model, tokens);
    return cost_usd === undefined ? undefined : { ...tokens, cost_usd, estimated_usd: cost_usd };
  };
}

export function describeMissingPrice(model: string): string {
  const entry = `{ ${JSON.stringify(model)}: { "input": 1.25, "output": 10 } }`;
  return `The model ${model} has no known price. Give its dollars for a million tokens as "prices" in host.json, like this: ${entry}.`;
}
