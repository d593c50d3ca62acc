import { DAY_MS, SECOND_MS } from "../../../contract/limits.ts";
import { redact } from "../../../contract/redact.ts";
import type { SqlValue } from "../../../storage/sql.ts";
import { table } from "../../../storage/table.ts";
import { cell, fold, readSettings, schedule, type Tx } from "../../kernel/index.ts";

/** What a user or an agent said, as search keeps it. */
interface Utterance {
  readonly id: number;
  readonly session: string;
  readonly item: number;
  readonly kind: "user" | "assistant";
  readonly at: number;
  readonly text: string;
}

const utterances = table<Utterance, "id">("utterances", { key: ["id"] });

/** Indexing costs far less in batches, so the newest rows wait for one, and a search scans them. */
export const indexedThrough = cell("utterances_indexed_through", 0);

const BATCH_ROWS = 64;
const LONG_TEXT_CHARS = 20_000;
const EXPIRED_PER_RUN = 2_000;

export function keepUtterance(tx: Tx, utterance: Omit<Utterance, "id">): void {
  if (utterance.text.trim() === "") return;
  const text = redact(utterance.text).replaceAll("\0", " ");
  const { id } = utterances.append(tx, { ...utterance, text });
  if (id % BATCH_ROWS === 0 || text.length > LONG_TEXT_CHARS) {
    schedule(tx, "search_index", "", tx.now + SECOND_MS);
  }
}

export function catchUpIndex(tx: Tx): void {
  const batch = utterances.list(
    tx,
    "WHERE id > ? ORDER BY id LIMIT ?",
    indexedThrough.get(tx),
    BATCH_ROWS,
  );
  for (const { id, text } of batch) {
    tx.sql.run(
      "INSERT OR REPLACE INTO utterances_fts (rowid, text) VALUES (CAST(? AS INTEGER), ?)",
      id,
      fold(text),
    );
  }
  const last = batch.at(-1);
  if (last) indexedThrough.set(tx, last.id);
  if (batch.length === BATCH_ROWS) tx.touch("search_index");
}

/** A backup leaves the index out. */
export function rebuildIndex(tx: Tx): void {
  tx.sql.run("INSERT INTO utterances_fts (utterances_fts) VALUES ('delete-all')");
  indexedThrough.set(tx, 0);
  tx.touch("search_index");
}

function forget(tx: Tx, condition: string, value: SqlValue): number {
  const removed = tx.sql.all<{ id: number }>(
    `DELETE FROM utterances WHERE ${condition} RETURNING id`,
    value,
  );
  if (removed.length === 0) return 0;
  const ids = JSON.stringify(removed.map(({ id }) => id));
  tx.sql.run("DELETE FROM utterances_fts WHERE rowid IN (SELECT value FROM json_each(?))", ids);

  // SQLite gives the ids of the newest rows out again.
  const newest = utterances.find(tx, "ORDER BY id DESC")?.id ?? 0;
  indexedThrough.set(tx, Math.min(indexedThrough.get(tx), newest));
  return removed.length;
}

export function forgetSession(tx: Tx, session: string): void {
  forget(tx, "session = ?", session);
}

/** What was said can be found for as long as transcripts are kept. */
export function forgetExpired(tx: Tx): void {
  const keptFrom = tx.now - readSettings(tx).transcript_retention_days * DAY_MS;
  const oldest = `SELECT id, at FROM utterances ORDER BY id LIMIT ${EXPIRED_PER_RUN}`;
  const removed = forget(tx, `id IN (SELECT id FROM (${oldest}) WHERE at < ?)`, keptFrom);
  if (removed === EXPIRED_PER_RUN) tx.touch("search_expiry");
}
