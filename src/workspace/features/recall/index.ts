import type { TranscriptItem } from "../../../contract/transcript.ts";
import { itemsAppended, launches, messagePosted } from "../../core/conversations/index.ts";
import { sessionHalted } from "../../core/sessions/index.ts";
import { defineModule, reconciles, type Tx } from "../../kernel/index.ts";
import { bookmarkHandlers } from "./bookmarks.ts";
import { handleSearch } from "./search.ts";
import {
  catchUpIndex,
  forgetConversation,
  forgetExpired,
  keepUtterance,
  rebuildIndex,
} from "./utterances.ts";

const SEARCHED_OUTPUT_CHARS = 1_000_000;

/** A plain command's output is its reply, but a flood of it is not worth an index. */
function isReply(tx: Tx, { kind, launch }: TranscriptItem): boolean {
  if (kind !== "output") return kind === "assistant";
  return (launches.get(tx, launch)?.upload.chars ?? 0) <= SEARCHED_OUTPUT_CHARS;
}

export const recallModule = defineModule({
  handlers: [handleSearch, ...bookmarkHandlers],
  extensions: [
    messagePosted.add((tx, { message: { conversation, item, at, text } }) => {
      keepUtterance(tx, { session: conversation, item, kind: "user", at, text });
    }),
    itemsAppended.add((tx, { conversation, items }) => {
      for (const { id, text } of items.filter((item) => isReply(tx, item))) {
        keepUtterance(tx, {
          session: conversation.id,
          item: id,
          kind: "assistant",
          at: tx.now,
          text,
        });
      }
    }),
    sessionHalted.add((tx, { conversation, reason }) => {
      if (reason === "deleted") forgetConversation(tx, conversation.id);
    }),
    reconciles("search_index", catchUpIndex),
    reconciles("search_expiry", forgetExpired),
    reconciles("housekeeping", forgetExpired),
    reconciles("restored", rebuildIndex),
  ],
});
