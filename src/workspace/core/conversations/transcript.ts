import { DAY_MS, LIMITS, SECOND_MS } from "../../../contract/limits.ts";
import { appendTranscript } from "../../../contract/operations/machines.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { TranscriptEntry, TranscriptItem } from "../../../contract/transcript.ts";
import {
  callerOf,
  clip,
  type ErrandOf,
  errandHandler,
  hook,
  oneLine,
  readSettings,
  type Tx,
} from "../../kernel/index.ts";
import { messages } from "./inbox.ts";
import {
  type Conversation,
  conversations,
  getConversation,
  type Launch,
  launches,
  listLaunches,
} from "./store.ts";

/** New entries of a transcript, each seen once. */
export const itemsAppended = hook<{
  conversation: Conversation;
  items: readonly TranscriptItem[];
}>();

const IN_FLIGHT_MS = 10 * SECOND_MS;
const UPLOAD_GAP_MS = { watched: 250, unwatched: 5 * SECOND_MS };

export const handleAppendTranscript = errandHandler(appendTranscript, {
  target(tx, input) {
    const launch = launches.get(tx, input.launch);
    if (launch && launch.machine === callerOf(tx).machine) return { value: launch };
    throw new Refusal("not_found", "This machine was given no launch with that id.");
  },
  errand: (tx, launch, { offset, entries }) => ({
    kind: "write_transcript" as const,
    session: launch.conversation,
    items: numberEntries(tx, launch, offset, entries),
    keep_ms: readSettings(tx).transcript_retention_days * DAY_MS,
  }),
  run(tx, launch) {
    tx.effects.topics.add(`transcript:${launch.conversation}`);
    return {
      next_upload_ms: tx.ports.hasViewers() ? UPLOAD_GAP_MS.watched : UPLOAD_GAP_MS.unwatched,
    };
  },
});

/**
 * A host uploads in order, so only its latest upload can have been numbered and then lost. That
 * one gets the same numbers again; anything before it is stored already.
 */
function numberEntries(
  tx: Tx,
  launch: Launch,
  offset: number,
  entries: TranscriptEntry[],
): TranscriptItem[] {
  const { upload } = launch;
  const item = (entry: TranscriptEntry, id: number): TranscriptItem => ({
    ...entry,
    // Only the workspace may speak as a user.
    kind: entry.kind === "user" ? "notice" : entry.kind,
    author: undefined,
    id,
    launch: launch.id,
  });

  const resent = entries.flatMap((entry, index) => {
    const isInLatest = offset + index >= upload.last_offset && offset + index < upload.entries;
    return isInLatest ? item(entry, upload.last_item + offset + index - upload.last_offset) : [];
  });
  const unseen = entries.slice(Math.max(0, upload.entries - offset));
  if (unseen.length === 0 || upload.chars > LIMITS.transcript_launch_bytes) return resent;

  const before = getConversation(tx, launch.conversation);
  const items = unseen.map((entry, index) => item(entry, before.last_item + 1 + index));
  const conversation = conversations.update(tx, before, {
    last_item: before.last_item + items.length,
  });
  launches.update(tx, launch, {
    upload: {
      entries: offset + entries.length,
      chars: unseen.reduce((sum, { text }) => sum + text.length, upload.chars),
      last_offset: offset + entries.length - unseen.length,
      last_item: before.last_item + 1,
    },
  });
  itemsAppended.run(tx, { conversation, items });
  return [...resent, ...items];
}

export interface ItemRange {
  readonly from: number;
  readonly to: number;
}

export function readErrand(
  conversation: Conversation,
  { from, to }: ItemRange,
): ErrandOf<"read_transcript"> {
  return { kind: "read_transcript", session: conversation.id, from, to };
}

/** Joins the agent's side, from the transcript's object, with the messages that are kept here. */
export function mergeItems(
  tx: Tx,
  conversation: Conversation,
  { from, to }: ItemRange,
  stored: readonly TranscriptItem[],
): TranscriptItem[] {
  const items = new Map(stored.map((item) => [item.id, item]));
  const clause = "WHERE conversation = ? AND item BETWEEN ? AND ?";
  for (const { item: id, at, author, text } of messages.list(
    tx,
    clause,
    conversation.id,
    from,
    to,
  )) {
    const shown = clip(redact(text), LIMITS.transcript_item_chars);
    items.set(id, { id, at, kind: "user", author: author.name, text: shown, launch: "" });
  }

  const merged: TranscriptItem[] = [];
  for (let id = from; id <= Math.min(to, conversation.last_item); id++) {
    const item = items.get(id);
    // The latest entries may be numbered and still on their way.
    if (!item && isOfLatestUpload(tx, conversation, id)) break;
    merged.push(
      item ?? { id, at: 0, kind: "notice", text: "This entry is no longer kept.", launch: "" },
    );
  }
  return merged;
}

function isOfLatestUpload(tx: Tx, conversation: Conversation, id: number): boolean {
  const [launch] = listLaunches(tx, conversation.id, 1);
  const isRecent = launch !== undefined && (launch.ended_at ?? tx.now) > tx.now - IN_FLIGHT_MS;
  return isRecent && launch.upload.entries > 0 && id >= launch.upload.last_item;
}

export function itemAsText(item: TranscriptItem): string {
  switch (item.kind) {
    case "user":
      return `[${item.author}] ${item.text}`;
    case "tool":
      return `[${item.tool}] ${oneLine(item.text, 200)}`;
    case "tool_result":
      return `[${item.is_error ? "error" : "result"}] ${oneLine(item.text, 200)}`;
    case "notice":
      return `[notice] ${item.text}`;
    case "assistant":
    case "output":
      return item.text.replace(/\n$/, "");
  }
}
