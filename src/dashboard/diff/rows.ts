import {
  type ChangeData,
  computeOldLineNumber,
  type HunkData,
  isDelete,
  isInsert,
  parseDiff,
} from "react-diff-view";
import { spellHidden } from "../../client/diff-files.ts";

/** The parser wants a header, and a file's real name could only confuse it. */
const HEADER = "diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n";

const AROUND = 3;

/** Lines of the old file, both ends included. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

export interface FileRows {
  /** With the old text, every line of the file. Without it, those of the patch. */
  readonly all: readonly ChangeData[];
  readonly inPatch: ReadonlySet<ChangeData>;
  /** How many lines the old file has, if its text is at hand. */
  readonly oldLines: number | undefined;
}

/** Line endings show only where they differ, since then they may be the whole change. */
function spellerFor(patch: string): (content: string) => string {
  const isMixed = /^[-+](?:[^\n]*[^\r\n])?\n(?!\\)/m.test(patch);
  return (content) => spellHidden(content.replace(/\r$/, isMixed ? "␍" : ""));
}

export function readRows(patch: string, oldText: string | null): FileRows {
  const spell = spellerFor(patch);
  const hunks = parseDiff(HEADER + patch)[0]?.hunks ?? [];
  const old = oldText ? oldText.replace(/\n$/, "").split("\n") : [];
  const all: ChangeData[] = [];
  const inPatch = new Set<ChangeData>();
  let [oldLineNumber, newLineNumber] = [1, 1];

  function fillBefore(end: number): void {
    for (const text of old.slice(oldLineNumber - 1, Math.max(0, end - 1))) {
      all.push({
        type: "normal",
        isNormal: true,
        content: spell(text),
        oldLineNumber,
        newLineNumber,
      });
      oldLineNumber += 1;
      newLineNumber += 1;
    }
  }
  for (const { oldStart, changes } of hunks) {
    fillBefore(oldStart);
    for (const change of changes) {
      const row = { ...change, content: spell(change.content) };
      all.push(row);
      inPatch.add(row);
      if (row.type !== "insert") oldLineNumber += 1;
      if (row.type !== "delete") newLineNumber += 1;
    }
  }
  fillBefore(old.length + 1);
  return { all, inPatch, oldLines: oldText === null ? undefined : old.length };
}

/** The patch, what the reader has unfolded, and the surroundings of each finding and comment. */
export function shownRows(
  { all, inPatch }: FileRows,
  revealed: readonly Span[],
  remarked: readonly (ChangeData | undefined)[],
): ChangeData[] {
  const around = remarked.flatMap((row) =>
    row?.type === "normal" && !inPatch.has(row)
      ? { from: row.oldLineNumber - AROUND, to: row.oldLineNumber + AROUND }
      : [],
  );
  const spans = [...revealed, ...around];
  return all.filter((row) => {
    const line = computeOldLineNumber(row);
    return inPatch.has(row) || spans.some(({ from, to }) => from <= line && line <= to);
  });
}

/** The library draws a hunk from its lines alone. */
export function hunkOf(changes: readonly ChangeData[]): HunkData {
  return { content: "", oldStart: 0, newStart: 0, oldLines: 0, newLines: 0, changes: [...changes] };
}

/** Each run of changed lines as one block, and each unchanged line as its own. */
export function blocksOf(rows: readonly ChangeData[]): ChangeData[][] {
  const blocks: ChangeData[][] = [];
  for (const row of rows) {
    const last = blocks.at(-1);
    if (last && row.type !== "normal" && last[0]?.type !== "normal") last.push(row);
    else blocks.push([row]);
  }
  return blocks;
}

/** The split view sets a removed line beside an added one only if that comes right after it. */
export function paired(rows: readonly ChangeData[]): ChangeData[] {
  return blocksOf(rows).flatMap((block) => {
    const [before, after] = [block.filter(isDelete), block.filter(isInsert)];
    const pairs = block.flatMap((_, index) => [before[index] ?? [], after[index] ?? []].flat());
    return pairs.length > 0 ? pairs : block;
  });
}

/** Lines that follow each other, after those that are hidden before them. */
export interface Stretch {
  readonly hidden: Span | undefined;
  readonly rows: ChangeData[];
}

/** What is hidden at the end of the file comes as a last stretch with no lines. */
export function stretchesOf(shown: readonly ChangeData[], oldLines: number = 0): Stretch[] {
  const stretches: Stretch[] = [];
  let next = 1;
  for (const row of shown) {
    const line = row.type === "insert" ? next : computeOldLineNumber(row);
    const hidden = line > next ? { from: next, to: line - 1 } : undefined;
    if (hidden || stretches.length === 0) stretches.push({ hidden, rows: [] });
    stretches.at(-1)?.rows.push(row);
    if (row.type !== "insert") next = line + 1;
  }
  if (next <= oldLines) stretches.push({ hidden: { from: next, to: oldLines }, rows: [] });
  return stretches;
}

/** Git's remark follows the last line of each side that lacks a line break. */
export function endingNote(patch: string): string | undefined {
  const lacks = (sign: string) => new RegExp(`(^|\n)[${sign}][^\n]*\n\\\\`).test(patch);
  if (lacks("+")) return "The file ends without a line break.";
  return lacks("-") ? "The old file ended without a line break." : undefined;
}
