/** One spelling for every case of a text, in any script. SQLite's own folds only ASCII. */
export function fold(text: string): string {
  return text.toLowerCase().toUpperCase();
}

/** Several fields as one column to search, in which no match can span two of them. */
export function foldFields(...fields: readonly (string | null)[]): string {
  return fold(fields.join("\u0001"));
}

/** Matches a text exactly as it was typed, but in any case. */
export function literally(text: string): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
}

/** The first match with some text on each side, and ellipses where that was cut. */
export function snippetOf(text: string, pattern: RegExp, sideChars: number): string | undefined {
  const match = pattern.exec(text);
  if (!match) return undefined;
  const from = Math.max(0, match.index - sideChars);
  const to = match.index + match[0].length + sideChars;
  const whole = text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${from > 0 ? "…" : ""}${whole}${to < text.length ? "…" : ""}`;
}
