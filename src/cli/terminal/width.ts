import { stripVTControlCharacters } from "node:util";

// These build Unicode tables as they load, so they wait for a text that needs them.
const measuring = (): typeof import("fast-string-truncated-width") =>
  require("fast-string-truncated-width");
const wrapping = (): typeof import("fast-wrap-ansi") => require("fast-wrap-ansi");

const RESET = "\u001b[0m";

/** Anything but Latin text, punctuation and the marks that Sluice draws with, all one column wide. */
const UNUSUAL = /[^ -\u02ff\u2010-\u2027\u2190-\u2212\u2500-\u25f7✓✗›]/;

export function widthOf(text: string): number {
  const plain = stripVTControlCharacters(text);
  return UNUSUAL.test(plain) ? measuring().default(plain).width : plain.length;
}

export function truncate(text: string, limit: number): string {
  if (widthOf(text) <= limit) return text;
  const cutTo = (width: number) =>
    text.slice(0, measuring().default(text, { limit: width, ellipsis: "…" }).index);
  let kept = cutTo(limit);
  // The library can keep too much of a text that has a mark such as ✗ in it.
  for (let width = limit - 1; width > 0 && widthOf(kept) >= limit; width--) kept = cutTo(width);
  return `${kept}…${kept.includes("\u001b") ? RESET : ""}`;
}

/** Breaks only at spaces, so that an address or a token can still be copied whole. */
export function wrap(line: string, limit: number): string[] {
  if (limit === Number.POSITIVE_INFINITY || widthOf(line) <= limit) return [line];
  // The library would drop the indentation, so other characters keep its place.
  const depth = line.search(/[^ ]|$/);
  const wrapped = wrapping().wrapAnsi("_".repeat(depth) + line.slice(depth), limit);
  return (line.slice(0, depth) + wrapped.slice(depth)).split("\n");
}
