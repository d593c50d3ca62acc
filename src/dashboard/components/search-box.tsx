import { useState } from "react";
import { useParameter } from "../data/use-parameter.ts";

/** A box whose text is the address's `q`. */
export function SearchBox({ label }: { label: string }) {
  const [query, setQuery] = useParameter("q");
  const [text, setText] = useState(query ?? "");
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={500}
      value={text}
      onChange={({ target: { value } }) => {
        setText(value);
        setQuery(value);
      }}
    />
  );
}

export function Highlighted({ text, query }: { text: string; query: string | undefined }) {
  const literal = query?.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (!literal) return text;
  return text
    .split(new RegExp(`(${literal})`, "iu"))
    .map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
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
