import type { Output } from "../../client/index.ts";
import { argument, command, flag, option, optional, sentence, text, whole } from "../command.ts";
import { act, call, callEach } from "../connection/client.ts";
import { requireCredentials } from "../connection/credentials.ts";
import { UsageError, UserError } from "../errors.ts";
import { indent, lines, paragraphs } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, dim, yellow } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { SESSION } from "./parameters.ts";

type Bookmark = Output<"create_bookmark">["bookmark"];

const BOOKMARK = argument(text, "a bookmark's id");

function bookmarkCard({ id, session_name, workspace_id, state, note, text }: Bookmark): string {
  const about = dim(`${id} · ${workspace_id} · ${state}`);
  return lines(`${bold(session_name)}  ${about}`, note && indent(yellow(note)), indent(text));
}

/** Those of every workspace on this server that this home has signed in to, newest first. */
async function joinBookmarks(q: string | undefined, limit = 50): Promise<Bookmark[]> {
  const pages = await callEach(requireCredentials(), "list_bookmarks", { q, limit });
  const all = pages.flatMap(({ bookmarks }) => bookmarks);
  return all.sort((a, b) => b.created_at - a.created_at).slice(0, limit);
}

export const bookmark = {
  name: "bookmark",
  summary: "Keep messages that matter, and find them again",
  commands: [
    command({
      name: "list",
      summary: "List those of all your workspaces, or of one session",
      parameters: {
        query: option(text, "text", "only those that hold this", "q"),
        session: option(text, "task", "only this session's"),
        limit: option(whole, "n", "at most this many"),
      },
      async run({ query, session, limit }) {
        if (session && (query ?? limit) !== undefined) {
          throw new UsageError("--session lists all of one session's. Give it alone.");
        }
        const bookmarks = session
          ? (await call("list_bookmarks", { session })).bookmarks
          : await joinBookmarks(query, limit);
        show({ bookmarks }, () => paragraphs(...bookmarks.map(bookmarkCard)) || "No bookmarks.");
      },
    }),
    command({
      name: "add",
      summary: "Bookmark a message",
      parameters: {
        session: SESSION,
        item: optional(whole, "the item, as search shows it (default: the last reply)"),
        turn: flag("keep the whole turn that this message of yours opens"),
        note: option(text, "text", "a note"),
      },
      async run({ session, item, turn, note }) {
        const { items } = item ? { items: [] } : await call("read_transcript", { session });
        const wanted = turn ? ["user"] : ["assistant", "output"];
        const last = items.findLast(({ kind }) => wanted.includes(kind));
        const item_id = item ?? last?.id;
        if (item_id === undefined) throw new UserError(`${session} has no reply to bookmark yet.`);
        await act("create_bookmark", { session, item_id, note, scope: turn && "turn" }, (made) =>
          bookmarkCard(made.bookmark),
        );
      },
    }),
    command({
      name: "note",
      summary: "Change a bookmark's note",
      parameters: { id: BOOKMARK, note: sentence("the note") },
      run: (input) => act("set_bookmark_note", input, (changed) => bookmarkCard(changed.bookmark)),
    }),
    command({
      name: "remove",
      summary: "Delete one",
      parameters: { id: BOOKMARK },
      run: (input) =>
        act("remove_bookmark", input, ({ removed }) =>
          done(removed ? "Removed." : "It was gone already."),
        ),
    }),
  ],
};
