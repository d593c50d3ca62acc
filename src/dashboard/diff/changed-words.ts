import { type Change, diffWordsWithSpace } from "diff";
import {
  type ChangeData,
  isDelete,
  isInsert,
  pickRanges,
  type RangeTokenNode,
  type TokenizeEnhancer,
} from "react-diff-view";
import { blocksOf } from "./rows.ts";

/** Past these the lines were rewritten, not edited, and marks would only be noise. */
const MOST_EDITS = 200;
const LEAST_KEPT = 0.4;

type Line = Extract<ChangeData, { lineNumber: number }>;

function rangesIn(parts: readonly Change[], lines: readonly Line[]): RangeTokenNode[] {
  const ranges: RangeTokenNode[] = [];
  let [index, start] = [0, 0];
  for (const { value, added, removed } of parts) {
    for (const [piece, text] of value.split("\n").entries()) {
      if (piece > 0) [index, start] = [index + 1, 0];
      const line = lines[index];
      const { length } = text;
      // A line that is new as a whole has its own colour, and its indent is no news.
      const isNews = text.trim() === "" ? piece === 0 : text.trim() !== line?.content.trim();
      if (line && (added || removed) && length > 0 && isNews)
        ranges.push({ type: "edit", lineNumber: line.lineNumber, start, length });
      start += length;
    }
  }
  return ranges;
}

function compareBlock(block: readonly ChangeData[]): [RangeTokenNode[], RangeTokenNode[]] {
  const [before, after] = [block.filter(isDelete), block.filter(isInsert)];
  if (before.length === 0 || after.length === 0) return [[], []];
  const textOf = (lines: readonly Line[]) => lines.map(({ content }) => content).join("\n");
  const [oldText, newText] = [textOf(before), textOf(after)];
  const parts = diffWordsWithSpace(oldText, newText, { maxEditLength: MOST_EDITS }) ?? [];
  const kept = parts.filter(({ added, removed }) => !added && !removed);
  const keptChars = kept.reduce((sum, { value }) => sum + value.length, 0);
  if (keptChars < LEAST_KEPT * Math.min(oldText.length, newText.length)) return [[], []];
  const [oldParts, newParts] = [
    parts.filter(({ added }) => !added),
    parts.filter(({ removed }) => !removed),
  ];
  return [rangesIn(oldParts, before), rangesIn(newParts, after)];
}

/** The library's own marks go by characters, and so cut words in half. */
export function markChangedWords(rows: readonly ChangeData[]): TokenizeEnhancer {
  const compared = blocksOf(rows).map(compareBlock);
  return pickRanges(
    compared.flatMap(([before]) => before),
    compared.flatMap(([, after]) => after),
  );
}
