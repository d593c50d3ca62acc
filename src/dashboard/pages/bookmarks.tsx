import { Bookmark, Pencil, Trash2 } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { Badge, Empty, Loaded, Notice, Time } from "../components/basics.tsx";
import { Action, Button, FormButton } from "../components/dialog.tsx";
import { TextField } from "../components/fields.tsx";
import { Page } from "../components/page.tsx";
import { Highlighted, itemHref, SearchBox } from "../components/search-box.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";
import { useParameter } from "../data/use-parameter.ts";

function Saved({
  bookmark,
  query,
}: {
  bookmark: Output<"create_bookmark">["bookmark"];
  query: string | undefined;
}) {
  const { id, session_name, kind, state, note, text, created_at } = bookmark;
  return (
    <li className="card padded stack snug">
      <div className="row">
        <strong className="clip">
          {state === "deleted" ? (
            session_name
          ) : (
            <Link href={itemHref(bookmark)}>{session_name}</Link>
          )}
        </strong>
        <Badge>{state === "live" ? kind : state}</Badge>
        <span className="grow" />
        <Time at={created_at} />
        <FormButton
          label="Edit the note"
          icon={Pencil}
          look="icon"
          submit="Save"
          onSubmit={(values) => call("set_bookmark_note", { id, note: values.text("note") })}
        >
          <TextField name="note" label="Note" value={note} rows={2} />
        </FormButton>
        <Action
          label="Remove the bookmark"
          icon={Trash2}
          look="icon"
          run={() => call("remove_bookmark", { id })}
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
    </li>
  );
}

function Results({ q }: { q: string | undefined }) {
  const [before, setBefore] = useParameter("before");
  return (
    <Loaded query={useRead("list_bookmarks", { q, before }, { keepsPrevious: true })}>
      {({ bookmarks, next }) => (
        <>
          {bookmarks.length === 0 && (
            <Empty icon={Bookmark} title={q ? "Nothing matches" : "No bookmarks yet"}>
              Press the bookmark beside any message in a transcript. It outlives its conversation.
            </Empty>
          )}
          <ol className="stack">
            {bookmarks.map((bookmark) => (
              <Saved key={bookmark.id} bookmark={bookmark} query={q} />
            ))}
          </ol>
          <div className="form-actions">
            {before && <Button label="Newest" onClick={() => setBefore("")} />}
            {next && <Button label="Older" onClick={() => setBefore(next)} />}
          </div>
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
