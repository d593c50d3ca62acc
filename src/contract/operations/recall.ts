import * as z from "zod";
import { Cursor, pageSize, Reference, rawText, SessionRef } from "../fields.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, CONTRIBUTORS, LAUNCH_ROLES, PERSON_ROLES } from "../roles.ts";

const Note = rawText(8_000).nullable();

const Bookmark = z.object({
  id: z.string(),
  session_id: z.string(),
  item_id: z.number(),
  scope: z.enum(["item", "turn"]),
  kind: z.enum(["user", "assistant", "tool", "turn"]),
  text: z.string(),
  note: z.string().nullable(),
  session_name: z.string(),
  task: z.string().nullable(),
  workspace_id: z.string(),
  created_at: z.number(),
  state: z.enum(["live", "archived", "deleted"]),
});

export const searchConversations = operation({
  name: "search_conversations",
  summary: "Find earlier messages that hold some exact text, in any case, newest first.",
  roles: [...PERSON_ROLES, ...CLIENT_ROLES, ...LAUNCH_ROLES],
  effect: "read",
  input: z.strictObject({
    query: rawText(500),
    scope: z.enum(["own", "all"]).optional().describe("`own`, an agent's default, is your task"),
    include_archived: z.boolean().default(false),
    limit: pageSize(30, 100).unwrap().optional(),
    cursor: Cursor.regex(/^\d{1,15}$/, "must come from an earlier page of this search").optional(),
  }),
  output: z.object({
    hits: z.array(
      z.object({
        item_id: z.number(),
        session_id: z.string(),
        session_name: z.string(),
        task: z.string().nullable(),
        task_name: z.string().nullable(),
        kind: z.enum(["user", "assistant"]),
        archived: z.boolean(),
        at: z.number(),
        snippet: z.string(),
      }),
    ),
    next_cursor: z.string().nullable(),
  }),
});

export const createBookmark = operation({
  name: "create_bookmark",
  summary: "Keep a copy of a message, or of the turn that it opens. A repeat returns the first.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({
    session: SessionRef,
    item_id: z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]).pipe(z.int()),
    scope: Bookmark.shape.scope.default("item"),
    note: Note.optional(),
  }),
  output: z.object({ bookmark: Bookmark, created: z.boolean() }),
});

export const listBookmarks = operation({
  name: "list_bookmarks",
  summary: "List one session's bookmarks in order, or search them all, newest first.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({
    session: SessionRef.optional(),
    q: rawText(500).optional(),
    before: rawText(300).optional(),
    limit: z.number().optional(),
  }),
  output: z.object({ bookmarks: z.array(Bookmark), next: z.string().nullable() }),
});

export const setBookmarkNote = operation({
  name: "set_bookmark_note",
  summary: "Change a bookmark's note. Empty clears it.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ id: Reference, note: Note }),
  output: z.object({ bookmark: Bookmark }),
});

export const removeBookmark = operation({
  name: "remove_bookmark",
  summary: "Delete a bookmark.",
  roles: CONTRIBUTORS,
  effect: "destructive",
  input: z.strictObject({ id: Reference }),
  output: z.object({ removed: z.boolean() }),
});
