import { LIMITS } from "../contract/limits.ts";
import type { TranscriptItem } from "../contract/transcript.ts";
import type { Sql } from "../storage/sql.ts";

/** Well under the platform's 2 MB a row, whatever the script. */
const CHUNK_CHARS = 250_000;

/** Stores items by their ids, so storing the same ones again changes nothing. */
export function writeItems(sql: Sql, items: readonly TranscriptItem[]): void {
  for (const chunk of chunksOf(items)) {
    sql.run(
      `INSERT INTO chunks VALUES (?, ?, ?) ON CONFLICT DO UPDATE
       SET last_item = excluded.last_item, items = excluded.items WHERE excluded.last_item > last_item`,
      chunk[0]?.id ?? 0,
      chunk.at(-1)?.id ?? 0,
      JSON.stringify(chunk),
    );
  }
}

function chunksOf(items: readonly TranscriptItem[]): TranscriptItem[][] {
  const chunks: TranscriptItem[][] = [];
  let chars = 0;
  for (const item of items) {
    const open = chunks.at(-1);
    if (open && open.at(-1)?.id === item.id - 1 && chars + item.text.length <= CHUNK_CHARS) {
      open.push(item);
      chars += item.text.length;
    } else {
      chunks.push([item]);
      chars = item.text.length;
    }
  }
  return chunks;
}

export function readItems(sql: Sql, from: number, to: number): TranscriptItem[] {
  const chunks = sql.all<{ items: string }>(
    `SELECT items FROM chunks
     WHERE first_item BETWEEN ?1 - ${LIMITS.transcript_upload_items} AND ?2 AND last_item >= ?1
     ORDER BY first_item`,
    from,
    to,
  );
  const items = chunks.flatMap((chunk): TranscriptItem[] => JSON.parse(chunk.items));
  const wanted = items.filter(({ id }) => id >= from && id <= to);
  return [...new Map(wanted.map((item) => [item.id, item])).values()];
}
