import { LIMITS, SECOND_MS } from "../../../contract/limits.ts";
import { redact } from "../../../contract/redact.ts";
import type { TranscriptEntry, TranscriptItem } from "../../../contract/transcript.ts";
import { clip, type ErrandOf, oneLine, type Tx } from "../../kernel/index.ts";
import { filesOfMessages } from "./attachments.ts";
import { messages } from "./inbox.ts";
import {
  getSession,
  type Launch,
  launches,
  listLaunches,
  type Session,
  sessions,
} from "./store.ts";

const IN_FLIGHT_MS = 10 * SECOND_MS;
/**
 * A host uploads in order, so only its latest upload can have been numbered and then lost. That
 * one gets the same numbers again; anything before it is stored already.
 */
export function numberEntries(
  tx: Tx,
  launch: Launch,
  offset: number,
  entries: TranscriptEntry[],
): { resent: TranscriptItem[]; fresh: TranscriptItem[] } {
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
  if (unseen.length === 0 || upload.chars > LIMITS.transcript_launch_bytes)
    return { resent, fresh: [] };

  const before = getSession(tx, launch.session);
  const items = unseen.map((entry, index) => item(entry, before.last_item + 1 + index));
  sessions.update(tx, before, {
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
  return { resent, fresh: items };
}

export interface ItemRange {
  readonly from: number;
  readonly to: number;
}

export function readErrand(session: Session, { from, to }: ItemRange): ErrandOf<"read_transcript"> {
  return { kind: "read_transcript", session: session.id, from, to };
}

/** Joins the agent's side, from the transcript's object, with the messages that are kept here. */
export function mergeItems(
  tx: Tx,
  session: Session,
  { from, to }: ItemRange,
  stored: readonly TranscriptItem[],
): TranscriptItem[] {
  const items = new Map(stored.map((item) => [item.id, item]));
  const files = filesOfMessages(tx, session);
  const clause = "WHERE session = ? AND item BETWEEN ? AND ?";
  for (const { item: id, at, author, text } of messages.list(tx, clause, session.id, from, to)) {
    const shown = clip(redact(text), LIMITS.transcript_item_chars);
    const item: TranscriptItem = {
      id,
      at,
      kind: "user",
      author: author.name,
      text: shown,
      launch: "",
    };
    items.set(id, files.has(id) ? { ...item, attachments: files.get(id) } : item);
  }

  const merged: TranscriptItem[] = [];
  for (let id = from; id <= Math.min(to, session.last_item); id++) {
    const item = items.get(id);
    // The latest entries may be numbered and still on their way.
    if (!item && isOfLatestUpload(tx, session, id)) break;
    merged.push(
      item ?? { id, at: 0, kind: "notice", text: "This entry is no longer kept.", launch: "" },
    );
  }
  return merged;
}

function isOfLatestUpload(tx: Tx, session: Session, id: number): boolean {
  const [launch] = listLaunches(tx, session.id, 1);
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
