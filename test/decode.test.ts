import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodeText } from "../src/io/decode.ts";

const TEXTS = [
  "ok\n",
  "Café",
  "KEY=café-Mushr00m",
  "Fix the customer’s cart, so that its total is right when there are coupons in it.",
  "# Task — add the thing\n\nDo the work, and then stop.\n",
];
const WAYS = [
  ["utf8", false],
  ["utf8", true],
  ["utf16le", true],
  ["utf16be", true],
  ["win1252", false],
];

test.each(WAYS)("a text saved as %s (with a mark: %s) reads as it was typed", (name, addBOM) => {
  expect(TEXTS.map((text) => decodeText(iconv.encode(text, name, { addBOM })))).toEqual(TEXTS);
});

test.each(["", "修复 🔥", "\u001b[31m✗\u001b[0m tax"])("%j reads as UTF-8", (text) => {
  expect(decodeText(Buffer.from(text))).toBe(text);
});
