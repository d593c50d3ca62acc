import { closeSync, openSync, readSync, statSync } from "node:fs";
import { type Client, Refusal } from "../../client/index.ts";
import { LIMITS, SECOND_MS } from "../../contract/limits.ts";
import type { TranscriptEntry } from "../../contract/transcript.ts";
import { createWaker } from "../processes/waker.ts";

const EAGER_BYTES = 64_000;
const BATCH_BYTES = 512_000;
const RETRY_MS = 2 * SECOND_MS;
const NEWLINE = 0x0a;

/** Sends a launch's spool to its transcript. A restarted host starts over, which is harmless. */
export function startUpload(client: Client, launch: string, spool: string, signal: AbortSignal) {
  const waker = createWaker(signal);
  let isLast = false;
  let position = 0;
  let offset = 0;

  async function upload(): Promise<void> {
    for (let nextAt = 0; !signal.aborted; ) {
      const unsent = (statSync(spool, { throwIfNoEntry: false })?.size ?? 0) - position;
      const isDue = isLast || unsent >= EAGER_BYTES || performance.now() >= nextAt;
      const batch = unsent > 0 && isDue ? readBatch(spool, position, unsent) : undefined;
      if (!batch?.bytes) {
        if (isLast) return;
        await waker.wait(unsent > 0 && !isDue ? nextAt - performance.now() : undefined);
        continue;
      }
      try {
        const input = { launch, offset, entries: batch.entries };
        const reply = await client.call("append_transcript", input, {
          idempotencyKey: null,
          signal,
        });
        nextAt = performance.now() + reply.next_upload_ms;
        position += batch.bytes;
        offset += batch.entries.length;
      } catch (error) {
        // The workspace will take no more of this launch, and its result must not wait for that.
        if (error instanceof Refusal && error.status < 429) return;
        await createWaker(signal).wait(RETRY_MS);
      }
    }
  }

  const done = upload();
  return {
    notice: waker.wake,
    finish(): Promise<void> {
      isLast = true;
      waker.wake();
      return done;
    },
  };
}

function readBatch(spool: string, position: number, unsent: number) {
  const buffer = Buffer.allocUnsafe(Math.min(unsent, BATCH_BYTES));
  const file = openSync(spool, "r");
  const filled = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, position));
  closeSync(file);

  const entries: TranscriptEntry[] = [];
  let bytes = 0;
  while (entries.length < LIMITS.transcript_upload_items) {
    const end = filled.indexOf(NEWLINE, bytes);
    if (end === -1) break;
    entries.push(parseEntry(filled.toString("utf8", bytes, end)));
    bytes = end + 1;
  }
  return { entries, bytes };
}

/** A power cut can leave a line damaged. */
function parseEntry(line: string): TranscriptEntry {
  try {
    return JSON.parse(line);
  } catch {
    return { kind: "notice", at: Date.now(), text: "A part of the transcript was lost here." };
  }
}
