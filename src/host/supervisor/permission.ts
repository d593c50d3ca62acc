import { setTimeout as sleep } from "node:timers/promises";
import { createClient, Refusal } from "../../client/index.ts";
import { backoffMs } from "../../contract/backoff.ts";
import type { Permission } from "../drivers/driver.ts";
import { httpFetch } from "../../io/http.ts";
import { shorten } from "../wording/text.ts";
import type { Order } from "./order.ts";

const PAUSE = { firstMs: 100, longestMs: 2_000 };

/** Asks the owner, and waits as long as it takes. A server that is away only prolongs the wait. */
export async function askOwner(order: Order, tool: string, detail: string): Promise<Permission> {
  const client = createClient({ ...order.server, fetch: httpFetch });
  const input = {
    request: crypto.randomUUID(),
    tool: tool.replace(/\s+/g, " ").slice(0, 200).trim() || "tool",
    detail: shorten(detail, 2_000),
  };
  for (let tries = 1; ; tries++) {
    try {
      const { decision, text } = await client.call("request_permission", input, {
        idempotencyKey: null,
      });
      if (decision === "allow") return { isAllowed: true };
      if (decision === "deny") return { isAllowed: false, reason: text ?? "The owner declined." };
    } catch (error) {
      const isFinal = error instanceof Refusal && error.status < 429;
      if (isFinal) return { isAllowed: false, reason: error.message };
    }
    await sleep(backoffMs(tries, PAUSE));
  }
}
