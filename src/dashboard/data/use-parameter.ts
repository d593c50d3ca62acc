import { useSearchParams } from "wouter";

const CURSORS = ["before", "cursor"];

/** A value kept in the address's query, so that every view can be linked to. */
export function useParameter(name: string): [string | undefined, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(parameters);
    if (value) next.set(name, value);
    else next.delete(name);
    // A page's cursor means nothing under another search or filter.
    for (const cursor of CURSORS) if (cursor !== name) next.delete(cursor);
    setParameters(next, { replace: true });
  }
  return [parameters.get(name) ?? undefined, set];
}
