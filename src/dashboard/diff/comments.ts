import { useMemo } from "react";
import { spellHidden } from "../../client/diff-files.ts";
import { short } from "../../contract/words.ts";
import { changeDraft, type Draft, readDraft, useDraft, useDraftsUnder } from "../data/drafts.ts";
import type { Comparison } from "./comparison.ts";

const QUOTED_CHARS = 160;

/** The line that a comment is on. It names its commit, so no later commit can move it. */
export interface Place extends Comparison {
  readonly path: string;
  readonly side: "old" | "new";
  readonly line: number;
  readonly quote: string;
}

export interface Comment {
  readonly place: Place;
  readonly text: string;
}

const prefixOf = (task: string) => `line comment ${task} `;

/** Each comment is a draft of its own, so two tabs never write over each other's. */
function draftOf({ task, sha, since, path, side, line, quote }: Place): string {
  return prefixOf(task) + JSON.stringify({ task, sha, since, path, side, line, quote });
}

export function placeAt(at: Omit<Place, "quote">, content: string): Place {
  return { ...at, quote: content.trim().slice(0, QUOTED_CHARS) };
}

/** A commit's own lines are the same in every comparison. Its removed lines are not. */
export function isShownIn(place: Place, { sha, since }: Comparison): boolean {
  return place.sha === sha && (place.side === "new" || place.since === since);
}

/** Where the task's unsent comments are, by file and line. */
export function useCommentPlaces(task: string): Place[] {
  const ids = useDraftsUnder(prefixOf(task));
  return useMemo(
    () =>
      ids
        .map((id): Place => JSON.parse(id))
        .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line),
    [ids],
  );
}

export function useCommentText(place: Place): string {
  return useDraft(draftOf(place)).comment?.text ?? "";
}

export function readComment(place: Place): Comment {
  return { place, text: readDraft(draftOf(place)).comment?.text ?? "" };
}

/** A blank one is deleted. */
export function writeComment(place: Place, text: string): void {
  changeDraft(draftOf(place), (): Draft => (text.trim() ? { comment: { text, base: "" } } : {}));
}

export function describeLine({ side, line }: Pick<Place, "side" | "line">): string {
  return side === "old" ? `removed line ${line}` : `line ${line}`;
}

/** Each comment quotes its line, since the number may have moved by the time it is read. */
export function reviewMessage(note: string, comments: readonly Comment[]): string {
  const parts = comments.map(({ place, text }) => {
    const where = `${spellHidden(place.path)}, ${describeLine(place)}, at ${short(place.sha)}`;
    return `Comment on ${where}:\n> ${place.quote}\n\n${text.trim()}`;
  });
  return [note.trim(), ...parts].filter(Boolean).join("\n\n");
}
