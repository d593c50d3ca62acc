import type { Output } from "../../../contract/index.ts";
import { DAY_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { table } from "../../../storage/table.ts";
import {
  findSession,
  type ItemRange,
  mergeItems,
  readErrand,
  type Session,
} from "../../core/sessions/index.ts";
import { findTask } from "../../core/tasks/index.ts";
import { sessionTarget } from "../../core/work/index.ts";
import {
  checkLimit,
  errandHandler,
  fold,
  foldFields,
  handler,
  notFound,
  readSettings,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { snapshotOf } from "./snapshot.ts";

type BookmarkView = Output<"create_bookmark">["bookmark"];

interface Bookmark extends Omit<BookmarkView, "workspace_id" | "state"> {
  readonly folded: string;
}

const bookmarks = table<Bookmark, "id">("bookmarks", { key: ["id"] });

const NOTE_CHARS = 500;
const TURN_ITEMS = 200;
const PAGE = { usual: 50, largest: 200 };

function stateOf(tx: Tx, id: string): BookmarkView["state"] {
  const session = findSession(tx, id);
  if (!session) return "deleted";
  const task = session.task === null ? undefined : findTask(tx, session.task);
  return session.is_archived || task?.is_archived ? "archived" : "live";
}

function describe(tx: Tx, { folded: _folded, ...bookmark }: Bookmark): BookmarkView {
  return { ...bookmark, workspace_id: tx.ports.workspace, state: stateOf(tx, bookmark.session_id) };
}

function withNote(
  { text, session_name }: Pick<Bookmark, "text" | "session_name">,
  given: string | null = null,
) {
  const tidy = redact(given ?? "")
    .replace(/\s+/g, " ")
    .trim();
  const note = tidy.slice(0, NOTE_CHARS).replace(/[\ud800-\udbff]$/, "") || null;
  return { note, folded: foldFields(text, note, session_name) };
}

function rangeOf(
  { last_item }: Session,
  { item_id, scope }: { item_id: number; scope: string },
): ItemRange {
  const last = item_id < 1 ? item_id - 1 : item_id + (scope === "turn" ? TURN_ITEMS : 0);
  return { from: item_id, to: Math.min(last, last_item) };
}

const create = errandHandler(operations.createBookmark, {
  target: sessionTarget,
  errand: (_tx, session, input) => readErrand(session, rangeOf(session, input)),
  run(tx, session, input, stored) {
    const { item_id, scope } = input;
    const existing = bookmarks.find(
      tx,
      "WHERE session_id = ? AND item_id = ? AND scope = ?",
      session.id,
      item_id,
      scope,
    );
    if (existing) return { bookmark: describe(tx, existing), created: false };
    checkLimit("bookmarks", bookmarks.count(tx, ""), "Remove some.");

    const items = mergeItems(tx, session, rangeOf(session, input), stored);
    const kept = { ...snapshotOf(items, scope), session_name: session.name };
    const bookmark = bookmarks.insert(tx, {
      id: tx.newId(),
      session_id: session.id,
      task: session.task,
      item_id,
      scope,
      created_at: tx.now,
      ...kept,
      ...withNote(kept, input.note),
    });
    return { bookmark: describe(tx, bookmark), created: true };
  },
});

/** Users' messages stay in the workspace. The agent's side goes when its transcript expires. */
function inSession(tx: Tx, { id, active_at }: Session): Bookmark[] {
  const hasExpired = active_at + readSettings(tx).transcript_retention_days * DAY_MS < tx.now;
  const clause =
    "WHERE session_id = ? ORDER BY ? AND kind IN ('assistant', 'tool'), item_id, scope";
  return bookmarks.list(tx, clause, id, Number(hasExpired));
}

const list = handler(operations.listBookmarks, {
  target: (tx, { session }) => ({
    value: session === undefined ? null : sessionTarget(tx, { session }).value,
  }),
  run(tx, session, { q = "", before = "", limit = PAGE.usual }) {
    if (session)
      return {
        bookmarks: inSession(tx, session).map((each) => describe(tx, each)),
        next: null,
      };

    const size = Math.min(PAGE.largest, Math.max(1, Math.floor(limit)));
    const [, at = Number.MAX_SAFE_INTEGER, id = ""] = /^(\d{1,15})\.(\w+)$/.exec(before) ?? [];
    const clause =
      "WHERE (created_at, id) < (?, ?) AND instr(folded, ?) ORDER BY created_at DESC, id DESC LIMIT ?";
    const found = bookmarks.list(tx, clause, Number(at), id, fold(q), size + 1);
    const last = found.length > size ? found[size - 1] : undefined;
    return {
      bookmarks: found.slice(0, size).map((each) => describe(tx, each)),
      next: last ? `${last.created_at}.${last.id}` : null,
    };
  },
});

const setNote = handler(operations.setBookmarkNote, {
  target(tx, { id }) {
    const bookmark = bookmarks.get(tx, id);
    if (bookmark) return { value: bookmark };
    throw notFound(phrase`There is no bookmark with that id. \`list_bookmarks\` shows them.`);
  },
  run: (tx, bookmark, { note }) => ({
    bookmark: describe(tx, bookmarks.update(tx, bookmark, withNote(bookmark, note))),
  }),
});

const remove = handler(operations.removeBookmark, {
  target: wholeWorkspace,
  run: (tx, _, { id }) => ({ removed: bookmarks.remove(tx, "WHERE id = ?", id).length > 0 }),
});

export const bookmarkHandlers = [create, list, setNote, remove];
