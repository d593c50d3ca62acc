// A manifest holds the runner's settings among other things, such as a new dependency, which must stay.
import { basename, dirname, join } from "node:path";
import { parseFields } from "../disk/fields.ts";
import { blockAt } from "../testing/source.ts";

export const RUNNER_FIELDS = ["jest", "mocha", "ava", "vitest", "tap", "c8", "nyc"];
const BUILDING = /^(pre|post)?(build|compile|bundle|generate|codegen|clean)/;
const RUNNER_TABLE =
  /^\[\[?(tool[.:](pytest|coverage|tox)|pytest|coverage:|tox:|testenv|test\]|profile\.test)/;

export function scriptsOf(manifest: string): Record<string, string> {
  const scripts = Object.entries(parseFields(manifest.replace(/^\uFEFF/, ""))?.scripts ?? {});
  return Object.fromEntries(
    scripts.flatMap(([name, body]) => (typeof body === "string" ? [[name, body]] : [])),
  );
}

/** Whether commands that have these words would run a script, or a target of `make`. */
export function isCalled(name: string, words: ReadonlySet<string>): boolean {
  const stem = name.replace(/^(pre|post)(?=.)/, "");
  const isNamed = (each: string) =>
    words.has(each) ||
    (each === "test" && words.has("t")) ||
    [...words].some((word) => word.endsWith(":*") && each.startsWith(word.slice(0, -1)));
  return (isNamed(name) || isNamed(stem)) && !BUILDING.test(name);
}

export function isManifest(path: string): boolean {
  return /^(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|(GNU)?[Mm]akefile|.+\.mk)$/.test(
    basename(path),
  );
}

export function isMakefile(path: string): boolean {
  return /akefile$|\.mk$/.test(path);
}

/** The text of `into`, with the runner's settings of `from`. It is `into` itself where those are the same. */
export function graftSettings(
  path: string,
  into: string,
  from: string,
  words: ReadonlySet<string>,
): string {
  if (basename(path) === "package.json") return graftPackage(into, from, words);
  const split = isMakefile(path) ? (text: string) => splitRules(text, words) : splitTables;
  const [ours, theirs] = [split(into), split(from)];
  return ours.settings === theirs.settings ? into : `${ours.rest}\n${theirs.settings}\n`;
}

function graftPackage(into: string, from: string, words: ReadonlySet<string>): string {
  const [ours, theirs] = [into, from].map((text) => parseFields(text.replace(/^\uFEFF/, "")));
  if (!ours || !theirs) return into;
  const called = (text: string, isWanted: boolean) =>
    Object.entries(scriptsOf(text))
      .filter(([name]) => isCalled(name, words) === isWanted)
      .sort(([a], [b]) => a.localeCompare(b));
  const fieldsOf = (fields: Record<string, unknown>) =>
    RUNNER_FIELDS.map((name) => [name, fields[name]] as const);
  if (
    JSON.stringify([called(into, true), fieldsOf(ours)]) ===
    JSON.stringify([called(from, true), fieldsOf(theirs)])
  )
    return into;
  const scripts = Object.fromEntries([...called(into, false), ...called(from, true)]);
  return rewrite(into, { ...ours, ...Object.fromEntries(fieldsOf(theirs)), scripts });
}

function partition(pieces: readonly string[], isSettings: (piece: string) => boolean) {
  return {
    settings: pieces
      .filter(isSettings)
      .map((piece) => piece.trim())
      .join("\n\n"),
    rest: pieces.filter((piece) => !isSettings(piece)).join(""),
  };
}

function splitTables(text: string) {
  return partition(text.split(/^(?=\[\[?[\w"][^\n,=]*\]\s*(?:#.*)?$)/m), (piece) =>
    RUNNER_TABLE.test(piece),
  );
}

/** Each rule of a Makefile with its recipe, and each other line by itself. */
export function listRules(text: string): string[] {
  const lines = text.split("\n");
  return lines.flatMap((line, index) =>
    index === 0 || /^\S/.test(line) ? `${blockAt(lines, index).join("\n")}\n` : [],
  );
}

export function isCalledRule(rule: string, words: ReadonlySet<string>): boolean {
  const target = /^([\w-]+)\s*:(?!=)/.exec(rule)?.[1];
  return target !== undefined && /test|check|verify|^ci$/.test(target) && words.has(target);
}

function splitRules(text: string, words: ReadonlySet<string>) {
  return partition(listRules(text), (rule) => isCalledRule(rule, words));
}

/**
 * A package's new manifest with the old targets of its private `imports`, where the change edits
 * such a target and points the tests away from it. Undefined if it does not.
 */
export function undoRedirects(
  path: string,
  [before, after]: readonly [string, string],
  edited: ReadonlySet<string>,
): string | undefined {
  const [old, now] = [before, after].map((text) => parseFields(text.replace(/^\uFEFF/, "")));
  const [was, is] = [importsOf(old), importsOf(now)];
  const isEdited = (target: string) =>
    [...edited].some((each) => fillOf(join(dirname(path), target), each) !== undefined);
  const redirected = [...new Set([...was.keys(), ...is.keys()])].filter(
    (name) =>
      JSON.stringify(was.get(name)) !== JSON.stringify(is.get(name)) &&
      listTargets(was, name).some(isEdited),
  );
  if (redirected.length === 0) return undefined;
  return rewrite(after, {
    ...now,
    imports: Object.fromEntries([...is, ...redirected.map((name) => [name, was.get(name)])]),
  });
}

function importsOf(fields: Record<string, unknown> | undefined): Map<string, unknown> {
  return new Map(Object.entries(fields?.imports ?? {}));
}

/** The files that a name may lead to, through any pattern and under any condition. */
function listTargets(imports: ReadonlyMap<string, unknown>, name: string): string[] {
  const leavesOf = (target: unknown): string[] =>
    typeof target === "string"
      ? [target]
      : Object.values(typeof target === "object" ? { ...target } : {}).flatMap(leavesOf);
  return [...imports].flatMap(([pattern, target]) => {
    const fill = fillOf(pattern, name);
    return fill === undefined ? [] : leavesOf(target).map((each) => each.split("*").join(fill));
  });
}

/** What the pattern's star stands for. Undefined if the text does not match. */
function fillOf(pattern: string, text: string): string | undefined {
  const [start = "", end] = pattern.split("*");
  if (end === undefined) return pattern === text ? "" : undefined;
  return text.startsWith(start) && text.endsWith(end)
    ? text.slice(start.length, text.length - end.length)
    : undefined;
}

/** It keeps the indentation, since a formatter may be part of the check. */
function rewrite(manifest: string, fields: object): string {
  return `${JSON.stringify(fields, null, /^[ \t]+/m.exec(manifest)?.[0])}\n`;
}
