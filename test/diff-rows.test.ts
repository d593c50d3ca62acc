import { expect, test } from "vitest";
import { fileNotes } from "../src/client/diff-files.ts";
import { endingNote, readRows, shownRows, stretchesOf } from "../src/dashboard/diff/rows.ts";

const OLD = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join("");
const PATCH = "@@ -7,3 +7,4 @@\n line 7\n--- line 8\n+++ one\n+diff --git a/b b/b\n line 9\n";
const contentsOf = (patch: string) => readRows(patch, null).all.map(({ content }) => content);

test("lines outside the patch get the numbers of both sides", () => {
  const rows = readRows(PATCH, OLD);
  expect(rows.all.at(-1)).toMatchObject({
    content: "line 20",
    oldLineNumber: 20,
    newLineNumber: 21,
  });
  const stretches = stretchesOf(shownRows(rows, [{ from: 10, to: 12 }], []), rows.oldLines);
  expect(stretches.map(({ hidden, rows: { length } }) => [hidden, length])).toEqual([
    [{ from: 1, to: 6 }, 8],
    [{ from: 13, to: 20 }, 0],
  ]);
});

test("a file too large to fetch whole still says what it hides", () => {
  expect(stretchesOf(readRows(PATCH, null).all)).toMatchObject([{ hidden: { from: 1, to: 6 } }]);
});

test("lines that look like a patch's header stay lines", () => {
  expect(contentsOf(PATCH).slice(1, 4)).toEqual(["-- line 8", "++ one", "diff --git a/b b/b"]);
});

test("a change that would be invisible is spelled out", () => {
  expect(contentsOf("@@ -1 +1 @@\n-a\n+a\r\n")).toEqual(["a", "a␍"]);
  expect(contentsOf("@@ -1 +1 @@\n-a\r\n+b\r\n")).toEqual(["a", "b"]);
  expect(contentsOf("@@ -1 +1 @@\n-a\n+a\u202e\n")).toEqual(["a", "a<U+202E>"]);
  const unended = "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n";
  expect([contentsOf(unended), endingNote(unended)]).toEqual([
    ["a", "a"],
    "The file ends without a line break.",
  ]);
});

test("a submodule names both of its commits", () => {
  const modes = { status: "modified", old_mode: "160000", mode: "160000", is_binary: false };
  const notes = fileNotes({ ...modes, old_blob: "a".repeat(40), blob: "b".repeat(40) });
  expect(notes).toEqual(["submodule", "was at aaaaaaa", "now at bbbbbbb"]);
});
