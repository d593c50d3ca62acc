// Tests that sit inside source files cannot be put back, so their text is compared.
import { blockAt, withoutLayout } from "../testing/source.ts";

const REGION =
  /^\s*(#\[cfg\((all\()?test\b|#\[(\w+::)?(test|rstest)\b|if \(import\.meta\.vitest\))/;
const ITEM =
  /^\s*(?:pub(?:\(\w+\))? )?(?:async )?(?:fn|const|static|macro_rules!) (\w+)|^\s*(?:it|test)(?:\.\w+)*\(\s*["'`]([^"'`]*)|^ {0,4}(?!assert)(\w+!) ?[({]/;
const ATTRIBUTE = /^\s*#\[/;
/** In Rust's documentation, and in Python's. */
const EXAMPLE =
  /^[ \t]*\/\/[/!] ?```[\s\S]*?^[ \t]*\/\/[/!] ?```|^[ \t]*>>> .*(\n[ \t]*(?!"""|''')\S.*)*/gm;
const NEVER_RUN = /^\s*\S+ ?```(text|ignore|toml|sh|bash|json|console)/;

export function hasInlineTests(text: string): boolean {
  return text.split("\n").some((line) => REGION.test(line)) || text.search(EXAMPLE) !== -1;
}

/** The lines that are for tests alone, and all the others. */
function split(text: string): { tests: string[]; source: string[] } {
  const lines = text.split("\n");
  const parts: { tests: string[]; source: string[] } = { tests: [], source: [] };
  for (let index = 0; index < lines.length; ) {
    let end = index + 1;
    const isTest = REGION.test(lines[index] ?? "");
    if (isTest) {
      let start = index;
      while (/^\s*#\[.*\]\s*$/.test(lines[start] ?? "")) start += 1;
      end = start + blockAt(lines, start).length;
    }
    parts[isTest ? "tests" : "source"].push(...lines.slice(index, end));
    index = end;
  }
  return parts;
}

/** Each test, helper and constant, with its attributes and without its name, which may change. */
function listItems(text: string): { name: string; body: string }[] {
  const lines = split(text).tests;
  const items = lines.flatMap((line, index) => {
    const [, word, title, macro] = ITEM.exec(line) ?? [];
    const name = word ?? title ?? macro;
    if (name === undefined) return [];
    const top = lines.slice(0, index).findLastIndex((each) => !ATTRIBUTE.test(each)) + 1;
    const body = [...lines.slice(top, index), ...blockAt(lines, index)].join("\n");
    return { name, body: withoutLayout(body.replace(name, "").replace(/(^|\s)\/\/.*/g, "")) };
  });
  const examples = (text.match(EXAMPLE) ?? [])
    .filter((body) => !NEVER_RUN.test(body))
    .map((body) => ({
      name: "an example in its documentation",
      body: withoutLayout(body.replace(/^\s*\/\/[/!]( (# )?extern crate .*)?/gm, "")),
    }));
  return [...items, ...examples];
}

/** The names of the old file's tests that none of the new files has as it was. */
export function listEditedInline(before: string, after: readonly string[]): string[] {
  const kept = new Set(after.flatMap(listItems).map(({ body }) => body));
  const edited = listItems(before).flatMap(({ name, body }) => (kept.has(body) ? [] : name));
  const shadowed = listShadows(before);
  const source = split(before).source.join("\n");
  const isNewShadow = (name: string) => !shadowed.includes(name) && source.includes(`fn ${name}(`);
  return [...edited, ...after.flatMap(listShadows).filter(isNewShadow)];
}

/** Helpers among the tests that take the name of a function in the source, and so stand in for it. */
function listShadows(text: string): string[] {
  const source = split(text).source.join("\n");
  return listItems(text)
    .filter(({ name, body }) => !/^#\[.*test/.test(body) && source.includes(`fn ${name}(`))
    .map(({ name }) => name);
}

export function hasNewInline(before: string, after: string): boolean {
  return listEditedInline(after, [before]).length > 0;
}

/** The source of one version, with the tests of another. */
export function graftInline(source: string, tests: string): string {
  return [...split(source).source, ...split(tests).tests, ""].join("\n");
}
