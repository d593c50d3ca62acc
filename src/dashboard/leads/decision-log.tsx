import { NotebookPen } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Time } from "../components/inline.tsx";
import { Pager } from "../components/pager.tsx";
import { splitAt } from "../components/search-box.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import type { Lead } from "../home/proposals.tsx";

type Note = Output<"list_notes">["notes"][number];

const PAGE_NOTES = 100;

function NoteText({ note: { text, tasks } }: { note: Note }) {
  const ids = new Map(tasks.flatMap(({ id, name }) => [[name, id] as const, [id, id] as const]));
  return splitAt(text, [...ids.keys()]).map((part, index) =>
    index % 2 === 1 ? (
      <Link key={index} className="link" href={`/tasks/${ids.get(part)}`}>
        {part}
      </Link>
    ) : (
      part
    ),
  );
}

export function DecisionLog({ lead }: { lead: Lead }) {
  const [before, setBefore] = useParameter("before");
  const input = { lead: lead.kind, limit: PAGE_NOTES, before: Number(before) || undefined };
  return (
    <Loaded query={useRead("list_notes", input)}>
      {({ notes }) => (
        <div className="stack">
          {notes.length === 0 ? (
            <Empty icon={NotebookPen} title={before ? "Nothing older" : "No decisions yet"}>
              The lead notes here what it decided, and why.
            </Empty>
          ) : (
            <ol className="card rows">
              {notes.map((note) => (
                <li key={note.id}>
                  <div className="row">
                    <strong className="grow">{note.author}</strong>
                    <Time at={note.at} />
                  </div>
                  <p className="plain-text">
                    <NoteText note={note} />
                  </p>
                </li>
              ))}
            </ol>
          )}
          <Pager at={before} next={notes[PAGE_NOTES - 1]?.id.toString()} go={setBefore} />
        </div>
      )}
    </Loaded>
  );
}
