import { addUsage, NO_USAGE } from "../../contract/cost.ts";
import type { Usage } from "../../contract/usage.ts";
import { describeMissingPrice, type Pricer } from "../prices/index.ts";
import { type CodexParams, usageOf } from "./codex-events.ts";
import type { Turn } from "./driver.ts";

/** Codex reports tokens and no cost, so each call is priced by the model of its thread. */
export function createCodexMeter(turn: Turn, price: Pricer) {
  const models = new Map<string | undefined, string>();
  const totals = new Map<string | undefined, Usage>([
    [turn.order.session_ref ?? "", turn.order.meter],
  ]);
  let main: string | undefined;

  function setModel(thread: string, model: string): void {
    main ??= thread;
    models.set(thread, model);
    if (!price(model, NO_USAGE)) turn.lacksPrice(describeMissingPrice(model));
  }

  function take({ threadId, item, tokenUsage }: CodexParams): void {
    if (item?.agentThreadId && item.model) setModel(item.agentThreadId, item.model);
    if (!tokenUsage) return;
    // The same figures come again when a thread is resumed, and with news of a limit.
    const [total, before] = [usageOf(tokenUsage.total), totals.get(threadId)];
    totals.set(threadId, total);
    if (main === undefined || JSON.stringify(total) === JSON.stringify(before)) return;
    if (threadId === main) turn.report.meter = total;

    const tokens = usageOf(tokenUsage.last);
    const model = models.get(threadId) ?? models.get(main) ?? "";
    turn.setUsage(addUsage(turn.report.usage, price(model, tokens) ?? tokens));
  }
  return { setModel, take };
}
