// Tests that sit inside source files are put back where they stand apart. Elsewhere their text is compared.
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

const RUST_TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|'(?:\\.|[^'\\])'|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|[{}\n]/g;
const LEADS_ITEM = /^\s*(#\[.*\]\s*$|\/\/\/)/;

/** In Rust, a string or a comment at the margin must not end its block, so it joins the line above. */
function linesOf(text: string): string[] {
  if (!/^[ \t]*#\[/m.test(text)) return text.split("\n");
  const lines: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(RUST_TOKEN)) {
    depth += Number(token === "{") - Number(token === "}");
    if (token !== "\n" || (depth > 0 && text[index + 1] === "/")) continue;
    lines.push(text.slice(start, index));
    start = index + 1;
  }
  return [...lines, text.slice(start)];
}

export function hasInlineTests(text: string): boolean {
  return text.split("\n").some((line) => REGION.test(line)) || text.search(EXAMPLE) !== -1;
}

/** The lines that are for tests alone, and all the others. */
function split(text: string): { tests: string[]; source: string[]; isNested: boolean } {
  const lines = linesOf(text);
  const parts: ReturnType<typeof split> = { tests: [], source: [], isNested: false };
  for (let index = 0; index < lines.length; ) {
    let end = index + 1;
    const lead: string[] = [];
    const isTest = REGION.test(lines[index] ?? "");
    if (isTest) {
      parts.isNested ||= /^\s/.test(lines[index] ?? "");
      // Left behind, its attributes and documentation would belong to nothing.
      while (LEADS_ITEM.test(parts.source.at(-1) ?? "")) lead.unshift(parts.source.pop() ?? "");
      let start = index;
      while (/^\s*#\[.*\]\s*$/.test(lines[start] ?? "")) start += 1;
      end = start + blockAt(lines, start).length;
    }
    parts[isTest ? "tests" : "source"].push(...lead, ...lines.slice(index, end));
    index = end;
  }
  return parts;
}

/** Each test, helper and constant, with its attributes and without its name, which may change. */
function listItems(text: string): { name: string; body: string }[] {
  const lines = split(text).tests;
  return lines.flatMap((line, index) => {
    const [, word, title, macro] = ITEM.exec(line) ?? [];
    const name = word ?? title ?? macro;
    if (name === undefined) return [];
    const top = lines.slice(0, index).findLastIndex((each) => !ATTRIBUTE.test(each)) + 1;
    const body = [...lines.slice(top, index), ...blockAt(lines, index)].join("\n");
    return { name, body: withoutLayout(body.replace(name, "").replace(/(^|\s)\/\/.*/g, "")) };
  });
}

/** What each example does and expects, without the frame that the tools would add by themselves. */
function listExamples(text: string): string[] {
  return (text.match(EXAMPLE) ?? [])
    .filter((body) => !NEVER_RUN.test(body))
    .map((body) =>
      withoutLayout(
        body
          .replace(/^\s*\/\/[/!]( ?```(rust)?$| (# )?extern crate .*| #(?= ))?/gm, "")
          .replace(/fn main\(\) \{([\s\S]*)\}\s*$/, "$1"),
      ),
    );
}

function listEditedExamples(before: string, after: readonly string[]): string[] {
  const kept = new Set(after.flatMap(listExamples));
  return listExamples(before).flatMap((body) =>
    kept.has(body) ? [] : "an example in its documentation",
  );
}

/**
 * Whether a file's tests differ, and can be set below its new source as they were. Those that are
 * nested in the source cannot, nor can those that have followed their code to another file.
 */
export function canPutBack(before: string, after: string, others: readonly string[]): boolean {
  const [old = "", now = ""] = [before, after].map((text) => split(text).tests.join("\n"));
  // Spaces count, since they may be in an expected string.
  if (old.trim() === now.trim() || [before, after].some((text) => split(text).isNested))
    return false;
  // Macros are known only below the place that brings them in.
  if (old.includes("#[macro_use]")) return false;
  const [here, elsewhere] = [[after], others].map(
    (texts) => new Set(texts.flatMap(listItems).map(({ body }) => body)),
  );
  return listItems(before).every(({ body }) => here?.has(body) || !elsewhere?.has(body));
}

/** The names of the old file's tests that are not put back, and that no new file has as they were. */
export function listEditedInline(
  before: string,
  after: readonly string[],
  isPutBack: boolean = false,
): string[] {
  const examples = listEditedExamples(before, after);
  if (isPutBack) return examples;
  const kept = new Set(after.flatMap(listItems).map(({ body }) => body));
  const edited = listItems(before).flatMap(({ name, body }) => (kept.has(body) ? [] : name));
  const shadowed = listShadows(before);
  const source = split(before).source.join("\n");
  const isNewShadow = (name: string) => !shadowed.includes(name) && source.includes(`fn ${name}(`);
  return [...edited, ...examples, ...after.flatMap(listShadows).filter(isNewShadow)];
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
  // A formatter may be part of the check.
  const parts = [split(source).source, split(tests).tests].map((lines) => lines.join("\n").trim());
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
