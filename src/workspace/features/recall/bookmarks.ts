import type { Output } from "../../../contract/index.ts";
import { DAY_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import {
  findSession,
  type ItemRange,
  launches,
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
  inSight,
  notFound,
  readSettings,
  type Tx,
  withinSight,
} from "../../kernel/index.ts";
import { type Answering, snapshotOf } from "./snapshot.ts";

type BookmarkView = Output<"create_bookmark">["bookmark"];

interface Bookmark extends Omit<BookmarkView, "workspace_id" | "state"> {
  readonly folded: string;
}

const bookmarks = table<Bookmark, "id">("bookmarks", { key: ["id"] });

const NOTE_CHARS = 500;
const TURN_ITEMS = 200;
const PAGE = { usual: 50, largest: 200 };

/** One whose chat was deleted is in no project any more. */
function isSeen(tx: Tx): string {
  return inSight(tx, "(SELECT project FROM sessions WHERE id = session_id)");
}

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

/** A message that is sent during a turn is answered by a later launch than the one that is talking. */
function findAnswering(tx: Tx, { id }: Session, item: number): Answering {
  const given = launches.list(
    tx,
    `WHERE session = ?1
     AND through = (SELECT min(through) FROM launches WHERE session = ?1 AND through >= ?2)`,
    id,
    item,
  );
  return { launches: given.map((launch) => launch.id), through: given[0]?.through ?? item };
}

const create = errandHandler(operations.createBookmark, {
  // A bookmark changes nothing in its session, so that need not be the caller's own.
  target: (tx, input) => ({ ...sessionTarget(tx, input), task: null, session: null }),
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
    const answering = findAnswering(tx, session, item_id);
    const kept = { ...snapshotOf(items, scope, answering), session_name: session.name };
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
function inSession(tx: Tx, id: string, folded: string): Bookmark[] {
  const keptMs = readSettings(tx).transcript_retention_days * DAY_MS;
  const hasExpired = (findSession(tx, id)?.active_at ?? tx.now) + keptMs < tx.now;
  const clause =
    "WHERE session_id = ? AND instr(folded, ?) ORDER BY ? AND kind IN ('assistant', 'tool'), item_id, scope";
  return bookmarks.list(tx, clause, id, folded, Number(hasExpired));
}

/** Bookmarks outlive their session, and still know its id and its name. */
function sessionIdOf(tx: Tx, session: string): string {
  try {
    return sessionTarget(tx, { session }).value.id;
  } catch (error) {
    const isUnknown = error instanceof Refusal && error.code === "session_not_found";
    const clause = `WHERE ? IN (session_id, session_name) AND ${isSeen(tx)} ORDER BY created_at DESC`;
    const left = isUnknown ? bookmarks.find(tx, clause, session) : undefined;
    if (!left) throw error;
    return left.session_id;
  }
}

const list = handler(operations.listBookmarks, {
  target: (tx, { session }) => ({
    value: session === undefined ? null : sessionIdOf(tx, session),
    heedsSight: true,
  }),
  run(tx, session, { q = "", before = "", limit = PAGE.usual }) {
    const folded = fold(q.trim());
    if (session !== null)
      return {
        bookmarks: inSession(tx, session, folded).map((each) => describe(tx, each)),
        next: null,
      };

    const size = Math.min(PAGE.largest, Math.max(1, Math.floor(limit)));
    const [, at = Number.MAX_SAFE_INTEGER, id = ""] = /^(\d{1,15})\.(\w+)$/.exec(before) ?? [];
    const clause = `WHERE (created_at, id) < (?, ?) AND instr(folded, ?) AND ${isSeen(tx)}
      ORDER BY created_at DESC, id DESC LIMIT ?`;
    const found = bookmarks.list(tx, clause, Number(at), id, folded, size + 1);
    const last = found.length > size ? found[size - 1] : undefined;
    return {
      bookmarks: found.slice(0, size).map((each) => describe(tx, each)),
      next: last ? `${last.created_at}.${last.id}` : null,
    };
  },
});

const setNote = handler(operations.setBookmarkNote, {
  target(tx, { id }) {
    const bookmark = bookmarks.find(tx, `WHERE id = ? AND ${isSeen(tx)}`, id);
    if (bookmark) return { value: bookmark, heedsSight: true };
    throw notFound(phrase`There is no bookmark with that id. \`list_bookmarks\` shows them.`);
  },
  run: (tx, bookmark, { note }) => ({
    bookmark: describe(tx, bookmarks.update(tx, bookmark, withNote(bookmark, note))),
  }),
});

const remove = handler(operations.removeBookmark, {
  target: withinSight,
  run: (tx, _, { id }) => ({
    removed: bookmarks.remove(tx, `WHERE id = ? AND ${isSeen(tx)}`, id).length > 0,
  }),
});

export const bookmarkHandlers = [create, list, setNote, remove];
