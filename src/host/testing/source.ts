// Finds a test's text by its indentation, which works in any language that a formatter has seen.
import type { TestResult } from "./result.ts";

const indentOf = (line: string) => line.search(/\S/);

/** The line at `start`, all that is indented below it, and the bracket that closes it. */
export function blockAt(lines: readonly string[], start: number): string[] {
  const depth = indentOf(lines[start] ?? "");
  const isInside = (line: string) =>
    indentOf(line) === -1 ||
    indentOf(line) > depth ||
    (indentOf(line) === depth && /^\s*[)\]}{]/.test(line));
  const length = lines.slice(start + 1).findIndex((line) => !isInside(line));
  return lines.slice(start, length === -1 ? undefined : start + 1 + length);
}

export function withoutLayout(text: string): string {
  return text.replace(/\s+/g, "").replace(/[,;](?=[)\]}])/g, "");
}

/** What its source calls it: without its suites, its module, and its parameters. */
export function titlesOf({ name }: TestResult): string[] {
  const leaf = name.split(" › ").at(-1) ?? "";
  const word = /^(?:\w+::)*(\w+)(?:[[/(].*)?$/.exec(leaf)?.[1];
  return word === undefined || word === leaf ? [leaf] : [leaf, word];
}

export function findTest(text: string, test: TestResult): string | undefined {
  for (const title of titlesOf(test).filter((each) => each !== "" && text.includes(each))) {
    const lines = text.split("\n");
    const forms = [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title}(`];
    const start = lines.findIndex((line) => forms.some((form) => line.includes(form)));
    if (start !== -1) return blockAt(lines, start).join("\n");
  }
  return undefined;
}

/** From 0 to 1, by the words and numbers that they share. */
export function likeness(one: string, other: string): number {
  const [ours, theirs] = [one, other].map((text) => new Set(text.match(/\w+/g)));
  const shared = [...(ours ?? [])].filter((word) => theirs?.has(word)).length;
  return shared / Math.max(1, Math.min(ours?.size ?? 0, theirs?.size ?? 0));
}
