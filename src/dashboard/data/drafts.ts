import { useMemo, useSyncExternalStore } from "react";
import { DAY_MS } from "../../contract/limits.ts";
import { signedIn } from "./signed-in.ts";

export interface Edit {
  readonly text: string;
  /** What the field held when the typing began. */
  readonly base: string;
}

/** What was typed into a form and not yet sent, by field. */
export type Draft = Readonly<Record<string, Edit>>;

const DRAFT_KEYS = "sluice.draft.";
const KEPT_MS = 30 * DAY_MS;
const CHANGED = "storage";

const keyOf = (id: string) => `${DRAFT_KEYS}${signedIn().me.workspace} ${id}`;
const parse = (json: string | null): { at: number; draft: Draft } =>
  JSON.parse(json ?? '{"at":0,"draft":{}}');

/** The browser sends this event for other tabs' writes, and `changeDraft` for this one's. */
function subscribe(onChange: () => void): () => void {
  window.addEventListener(CHANGED, onChange);
  return () => window.removeEventListener(CHANGED, onChange);
}

export function useDraft(id: string): Draft {
  const json = useSyncExternalStore(subscribe, () => localStorage.getItem(keyOf(id)));
  return useMemo(() => parse(json).draft, [json]);
}

export function readDraft(id: string): Draft {
  return parse(localStorage.getItem(keyOf(id))).draft;
}

export function changeDraft(id: string, change: (draft: Draft) => Draft): void {
  const draft = change(readDraft(id));
  if (Object.keys(draft).length === 0) localStorage.removeItem(keyOf(id));
  else localStorage.setItem(keyOf(id), JSON.stringify({ at: Date.now(), draft }));
  window.dispatchEvent(new Event(CHANGED));
}

/** What follows `prefix` in the ids of the drafts that begin with it. */
export function useDraftsUnder(prefix: string): string[] {
  const json = useSyncExternalStore(subscribe, () => {
    const start = keyOf(prefix);
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(start));
    return JSON.stringify(keys.map((key) => key.slice(start.length)).sort());
  });
  return useMemo((): string[] => JSON.parse(json), [json]);
}

/** With no argument, forgets those that nobody has touched for a month. */
export function forgetDrafts(before: number = Date.now() - KEPT_MS): void {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(DRAFT_KEYS) && parse(localStorage.getItem(key)).at < before)
      localStorage.removeItem(key);
  }
}
