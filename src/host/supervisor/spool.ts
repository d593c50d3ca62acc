import { appendFileSync, openSync } from "node:fs";
import { LIMITS } from "../../contract/limits.ts";
import type { TranscriptEntry } from "../../contract/transcript.ts";
import type { Redactor } from "../secrets/redact.ts";
import { shorten } from "../wording/text.ts";

const KEPT_AT_THE_END = 20;
const RESERVED_BYTES = 2_500_000;

export type Entry = Omit<TranscriptEntry, "at" | "author">;

/** The launch's transcript on disk. Past its limit only the last entries are kept, for the end. */
export function openSpool(path: string, redact: Redactor) {
  const file = openSync(path, "a", 0o600);
  let bytes = 0;
  let skipped = 0;
  const last: Entry[] = [];

  function write(entry: Entry): void {
    // Redacting comes before the final cut, which could otherwise leave half a secret unknown.
    const safe = redact(shorten(entry.text, 4 * LIMITS.transcript_item_chars));
    const stored: TranscriptEntry = {
      ...entry,
      at: Date.now(),
      text: shorten(safe, LIMITS.transcript_item_chars),
      tool: entry.tool?.slice(0, 200),
      call: entry.call?.slice(0, 200),
    };
    const line = `${JSON.stringify(stored)}\n`;
    appendFileSync(file, line);
    bytes += Buffer.byteLength(line);
  }

  return {
    add(entry: Entry): void {
      if (bytes < LIMITS.transcript_launch_bytes - RESERVED_BYTES) return write(entry);
      last.push(entry);
      if (last.length <= KEPT_AT_THE_END) return;
      last.shift();
      skipped += 1;
    },
    close(): void {
      const text = `The transcript reached its size limit, so ${skipped} entries are left out here.`;
      if (skipped > 0) write({ kind: "notice", text });
      last.forEach(write);
    },
  };
}
