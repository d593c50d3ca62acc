import type { TranscriptItem } from "../../../contract/transcript.ts";
import { launches, type Posted } from "../../core/sessions/index.ts";
import type { Tx } from "../../kernel/index.ts";
import { bookmarkHandlers } from "./bookmarks.ts";
import { handleSearch } from "./search.ts";
import { keepUtterance } from "./utterances.ts";

export * from "./utterances.ts";

const SEARCHED_OUTPUT_CHARS = 1_000_000;

/** A plain command's output is its reply, but a flood of it is not worth an index. */
function isReply(tx: Tx, { kind, launch }: TranscriptItem): boolean {
  if (kind !== "output") return kind === "assistant";
  return (launches.get(tx, launch)?.upload.chars ?? 0) <= SEARCHED_OUTPUT_CHARS;
}

export const recallHandlers = [handleSearch, ...bookmarkHandlers];

export function keepMessage(tx: Tx, { message: { session, item, at, text } }: Posted): void {
  keepUtterance(tx, { session: session, item, kind: "user", at, text });
}

export function keepReplies(tx: Tx, session: string, items: readonly TranscriptItem[]): void {
  for (const { id, text } of items.filter((item) => isReply(tx, item)))
    keepUtterance(tx, { session, item: id, kind: "assistant", at: tx.now, text });
}
