import { DAY_MS } from "../../contract/limits.ts";
import { Refusal } from "../../contract/refusal.ts";
import { table } from "../../storage/table.ts";
import type { Tx } from "./tx.ts";

interface StoredReply {
  readonly key: string;
  readonly fingerprint: string;
  /** Null when the reply held a secret. */
  readonly json: string | null;
  readonly created_at: number;
}

/** Stands for the reply of a call that ran, where writing that reply failed. */
export const UNWRITTEN = "";

const replies = table<StoredReply, "key">("replies", { key: ["key"] });

export interface Replay {
  /** The caller and its idempotency key. */
  readonly key: string;
  /** The operation and its input. */
  readonly fingerprint: string;
}

export function findReply(tx: Tx, replay: Replay): string | undefined {
  const stored = replies.find(tx, "WHERE key = ? AND created_at > ?", replay.key, tx.now - DAY_MS);
  if (!stored) return undefined;
  if (stored.fingerprint !== replay.fingerprint) {
    const message = "This Idempotency-Key was used for a different call. Send a new key.";
    throw new Refusal("idempotency_conflict", message);
  }
  if (stored.json === UNWRITTEN) {
    const message =
      "This call already ran, and Sluice then failed to write its reply. Look at the result instead of sending it again.";
    throw new Refusal("idempotency_conflict", message);
  }
  if (stored.json === null) {
    const message =
      "This call already ran, and its reply held a secret that is not kept. Send it again with a new Idempotency-Key.";
    throw new Refusal("idempotency_conflict", message);
  }
  return stored.json;
}

export function storeReply(tx: Tx, replay: Replay, json: string | null): void {
  replies.put(tx, { ...replay, json, created_at: tx.now });
}

export function expireReplies(tx: Tx): void {
  tx.sql.run("DELETE FROM replies WHERE created_at <= ?", tx.now - DAY_MS);
}
