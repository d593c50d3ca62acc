import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Bookmark, Pencil, Trash2 } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Empty, Loaded, Notice, ReadAt } from "../components/feedback.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Pager } from "../components/pager.tsx";
import { Highlighted, itemHref, SearchBox } from "../components/search-box.tsx";
import { clientOf, hrefIn, signedIn, unlessSignedOut } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";

type Kept = Output<"create_bookmark">["bookmark"];

const PAGE_BOOKMARKS = 50;

/** A cursor is a time and an id, so one serves every workspace that this browser is signed in to. */
async function readPage(q: string | undefined, before: string | undefined) {
  const input = { q, before, limit: PAGE_BOOKMARKS };
  const pages = await Promise.all(
    signedIn().workspaces.map((name) =>
      clientOf(name).call("list_bookmarks", input).catch(unlessSignedOut),
    ),
  );
  const all = pages
    .flatMap((page) => page?.bookmarks ?? [])
    .sort((a, b) => b.created_at - a.created_at || (a.id < b.id ? 1 : -1));
  const last = all[PAGE_BOOKMARKS - 1];
  const hasMore = all.length > PAGE_BOOKMARKS || pages.some((page) => page?.next);
  const next = hasMore && last ? `${last.created_at}.${last.id}` : null;
  return { bookmarks: all.slice(0, PAGE_BOOKMARKS), next };
}

function Source({ bookmark }: { bookmark: Kept }) {
  const { state, session_name, workspace_id } = bookmark;
  if (state === "deleted") return session_name;
  const href = itemHref(bookmark);
  if (workspace_id === signedIn().me.workspace) return <Link href={href}>{session_name}</Link>;
  return <a href={hrefIn(workspace_id, href)}>{session_name}</a>;
}

function Saved({ bookmark, query }: { bookmark: Kept; query: string | undefined }) {
  const { id, workspace_id, kind, state, note, text, created_at } = bookmark;
  const client = clientOf(workspace_id);
  return (
    <li className="card padded stack snug">
      <div className="row">
        <strong className="clip">
          <Source bookmark={bookmark} />
        </strong>
        <span className="grow" />
        <Action
          label="Edit the note"
          icon={Pencil}
          look="icon"
          submit="Save"
          operation="set_bookmark_note"
          given={{ id }}
          current={bookmark}
          fields={[{ name: "note", label: "Note", rows: 2 }]}
          send={(input) => client.call("set_bookmark_note", input)}
          done="The note is saved."
        />
        <Action
          label="Remove the bookmark"
          icon={Trash2}
          look="icon"
          submit="Remove"
          operation="remove_bookmark"
          given={{ id }}
          explanation="Its note and its copy of the text are deleted."
          send={(input) => client.call("remove_bookmark", input)}
          done="The bookmark is removed."
        />
      </div>
      {note && (
        <Notice tone="accent">
          <Highlighted text={note} query={query} />
        </Notice>
      )}
      <p className="plain-text">
        <Highlighted text={text} query={query} />
      </p>
      <div className="row wrap">
        <Badge>{state === "live" ? kind : state}</Badge>
        {workspace_id !== signedIn().me.workspace && <Badge tone="accent">{workspace_id}</Badge>}
        <Time at={created_at} />
      </div>
    </li>
  );
}

function Results({ q }: { q: string | undefined }) {
  const [before, setBefore] = useParameter("before");
  const page = useQuery({
    queryKey: ["bookmarks", q, before],
    queryFn: () => readPage(q, before),
    placeholderData: keepPreviousData,
    // The socket tells only of this workspace, so the others are read again on each visit.
    staleTime: 0,
  });
  return (
    <Loaded query={page}>
      {({ bookmarks, next }) => (
        <>
          {bookmarks.length === 0 && (
            <Empty icon={Bookmark} title={q ? "Nothing matches" : "No bookmarks yet"}>
              Press the bookmark beside any message in a transcript. It outlives its session.
            </Empty>
          )}
          <ol className="stack">
            {bookmarks.map((bookmark) => (
              <Saved key={bookmark.id} bookmark={bookmark} query={q} />
            ))}
          </ol>
          <Pager at={before} next={next} go={setBefore} />
          {signedIn().workspaces.length > 1 && <ReadAt query={page} />}
        </>
      )}
    </Loaded>
  );
}

export function BookmarksPage() {
  const [q] = useParameter("q");
  return (
    <Page title="Bookmarks" layout="narrow">
      <SearchBox label="Search bookmarks" />
      <Results q={q} />
    </Page>
  );
}
