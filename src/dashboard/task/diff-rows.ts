import { short } from "../../contract/words.ts";

import parseDiff from "parse-diff";

export interface LineRow {
  readonly type: "add" | "del" | "normal";
  readonly key: string;
  readonly path: string;
  readonly before: number | undefined;
  readonly after: number | undefined;
  readonly text: string;
}

export type DiffRow =
  | {
      readonly type: "file";
      readonly key: string;
      readonly path: string;
      readonly note: string;
      readonly added: number;
      readonly removed: number;
    }
  | { readonly type: "hunk"; readonly key: string; readonly text: string }
  | LineRow;

function noteOf({ from, to, new: isNew, deleted, chunks }: parseDiff.File): string {
  if (isNew) return "new";
  if (deleted) return "deleted";
  if (from !== to) return `renamed from ${from}`;
  return chunks.length === 0 ? "binary, or only its mode changed" : "";
}

function lineRow(path: string, change: parseDiff.Change): LineRow {
  const before =
    change.type === "normal" ? change.ln1 : change.type === "del" ? change.ln : undefined;
  const after =
    change.type === "normal" ? change.ln2 : change.type === "add" ? change.ln : undefined;
  return {
    type: change.type,
    key: `${path}:${before}:${after}`,
    path,
    before,
    after,
    text: change.content.slice(1),
  };
}

/** A diff as one flat list, so that only the rows in view need be drawn. */
export function diffRows(diff: string): DiffRow[] {
  return parseDiff(diff).flatMap((file, index): DiffRow[] => {
    const path = (file.deleted ? file.from : file.to) ?? "";
    const hunks = file.chunks.flatMap(({ content, changes }): DiffRow[] => [
      { type: "hunk", key: path + content, text: content },
      ...changes
        .filter((change) => !change.content.startsWith("\\"))
        .map((change) => lineRow(path, change)),
    ]);
    return [
      {
        type: "file",
        key: `${index}:${path}`,
        path,
        note: noteOf(file),
        added: file.additions,
        removed: file.deletions,
      },
      ...hunks,
    ];
  });
}

/** What the agent is sent: the place and the line itself, since its number may have moved since. */
export function commentMessage(
  { path, before, after, text }: LineRow,
  sha: string,
  comment: string,
): string {
  const place = after === undefined ? `removed line ${before}` : `line ${after}`;
  return `Comment on ${path}, ${place}, at ${short(sha)}:\n> ${text.slice(0, 300)}\n\n${comment}`;
}

/** How the ids of a task's unsent comments begin, or of those on one commit. A row's key follows. */
export function commentDrafts(task: string, sha?: string): string {
  return `comment ${task} ${sha === undefined ? "" : `${sha} `}`;
}
