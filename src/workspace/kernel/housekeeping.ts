import { DAY_MS } from "../../contract/limits.ts";
import { expireEvents } from "./events.ts";
import { expireReplies } from "./replies.ts";
import { readSettings } from "./settings.ts";
import { schedule } from "./timers.ts";
import { revokeToken, tokens } from "./tokens.ts";
import type { Tx } from "./tx.ts";

export function keepHouse(tx: Tx): void {
  expireReplies(tx);
  for (const { hash } of tokens.list(tx, "WHERE expires_at <= ?", tx.now)) revokeToken(tx, hash);
  const hasMore = expireEvents(tx, tx.now - readSettings(tx).event_retention_days * DAY_MS);
  schedule(tx, "housekeeping", "", hasMore ? tx.now : tx.now + DAY_MS);
}
