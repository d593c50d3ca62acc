import { useParameter } from "../data/use-parameter.ts";

/** A box whose text is the address's `q`. */
export function SearchBox({ label }: { label: string }) {
  const [query = "", setQuery] = useParameter("q");
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={500}
      value={query}
      onChange={(event) => setQuery(event.target.value)}
    />
  );
}

/** Every second part is one of `wanted`. Of two that begin at one place, the longer wins. */
export function splitAt(text: string, wanted: readonly string[], flags: string = "u"): string[] {
  const literals = wanted
    .filter(Boolean)
    .toSorted((a, b) => b.length - a.length)
    .map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return literals.length === 0 ? [text] : text.split(new RegExp(`(${literals.join("|")})`, flags));
}

export function Highlighted({ text, query = "" }: { text: string; query: string | undefined }) {
  return splitAt(text, [query.trim()], "iu").map((part, index) =>
    index % 2 === 1 ? <mark key={index}>{part}</mark> : part,
  );
}

/** The address of one item of a session. */
export function itemHref({
  session_id,
  item_id,
  task,
}: {
  session_id: string;
  item_id: number;
  task: string | null;
}): string {
  return task
    ? `/tasks/${task}?session=${session_id}&item=${item_id}`
    : `/chats/${session_id}?item=${item_id}`;
}
