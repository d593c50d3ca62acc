import { addUsage, NO_USAGE } from "../../contract/cost.ts";
import type { Usage } from "../../contract/usage.ts";
import type { ClaudeEvent } from "./claude-events.ts";
import type { Turn } from "./driver.ts";

const NO_FIGURE = "Claude Code did not say what the turn has cost. Update it, and Sluice too.";

/**
 * Counts what a launch of Claude Code uses. Its messages show tokens before they are final, and no
 * cost, so the session's running cost is asked for as it goes. Each `result` then makes both exact.
 */
export function createClaudeMeter(turn: Turn) {
  /** What the session had cost before this launch. */
  let baseline = turn.order.session_ref === null ? 0 : undefined;
  let total = 0;
  let settled = NO_USAGE;
  const unsettled = new Map<string, Usage>();

  function publish(): void {
    const tokens = [...unsettled.values()].reduce((sum, each) => addUsage(sum, each), settled);
    turn.setUsage({ ...tokens, cost_usd: Math.max(settled.cost_usd, total - (baseline ?? total)) });
  }

  return {
    takeMessage({ message }: ClaudeEvent): void {
      const { id, usage } = message ?? {};
      if (id === undefined || !usage) return;
      unsettled.set(id, {
        input_tokens: (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
        output_tokens: usage.output_tokens ?? 0,
        cached_tokens: usage.cache_read_input_tokens ?? 0,
        cost_usd: 0,
      });
    },

    /** The answer to `get_session_cost`, whose figure is rounded. */
    takeSummary(text: string): void {
      const [, figure, decimals = ""] = /cost:\s+\$(\d+\.(\d+))/i.exec(text) ?? [];
      if (figure === undefined && turn.order.budget_usd !== null) turn.lacksPrice(NO_FIGURE);
      if (figure === undefined) return;
      baseline ??= Number(figure);
      if (Number(figure) - total > 0.6 * 10 ** -decimals.length) total = Number(figure);
      publish();
    },

    takeResult({ model_usage_since_last_result: models, total_cost_usd }: ClaudeEvent): void {
      for (const used of Object.values(models ?? {})) {
        settled = addUsage(settled, {
          input_tokens: used.inputTokens + used.cacheCreationInputTokens,
          output_tokens: used.outputTokens,
          cached_tokens: used.cacheReadInputTokens,
          cost_usd: used.costUSD,
          // Claude Code guesses at the price of a model that it does not know.
          estimated_usd: used.costBasis === "unknown" ? used.costUSD : undefined,
        });
      }
      if (total_cost_usd) total = total_cost_usd;
      if (models && total_cost_usd) {
        unsettled.clear();
        baseline = total - settled.cost_usd;
      }
      if (baseline === undefined && total > 0) turn.lacksPrice(NO_FIGURE);
      publish();
    },
  };
}
