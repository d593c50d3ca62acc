import type { Packet } from "../contract/jobs/index.ts";
import { type Line, linesUnder, outline, plain, readSteps, type Step } from "./outline.ts";

const ID = String.raw`[a-z]+-\d+`;
const REFERENCE = String.raw`(?:([\p{L}\p{N}_.-]+)/)?(${ID})(?![a-z\d])`;
const TITLE = new RegExp(String.raw`^task\s*:\s*(${ID})(?![a-z\d])\s*[-–—:]?\s*(.*)`, "i");
const FOLDER = new RegExp(String.raw`^(${ID})(?![a-z\d])[-_ ]*(.*)`, "i");
const OPENING_REFERENCE = new RegExp(
  String.raw`^(?:\[[ x]\]\s*)?(?:(?:requires|task)\s*:\s*)?[*_[]?${REFERENCE}`,
  "iu",
);
const ANY_REFERENCE = new RegExp(String.raw`(?<![\p{L}\p{N}])${REFERENCE}`, "giu");

export interface Reference {
  readonly area: string | undefined;
  readonly id: string;
  readonly line: number;
}

export interface Prompt extends Pick<Packet, "name" | "size" | "review_level" | "file_scope"> {
  /** Undefined when neither the title nor the folder's name has one. */
  readonly id: string | undefined;
  readonly titleLine: number;
  readonly references: readonly Reference[];
  readonly steps: readonly Step[];
}

export function formatReference({ area, id }: Reference): string {
  return area === undefined ? id : `${area}/${id}`;
}

/** Reads a `PROMPT.md`. Whatever it lacks has a default, so this never fails. */
export function readPrompt(text: string, folderName: string): Prompt {
  const lines = outline(text);
  const visible = lines.filter(({ kind }) => kind !== "hidden");
  const title = findMatch(
    visible.filter(({ level }) => level === 1),
    TITLE,
  );
  const fromFolder = FOLDER.exec(folderName);
  const id = (title?.match[1] ?? fromFolder?.[1])?.toUpperCase();
  const letter = findMatch(visible, /^size\s*:\s*(\w)/i)?.match[1]?.toUpperCase();
  const level = findMatch(
    visible.filter((line) => line.level === 2),
    /^review\s+level\s*:?\s*([0-3])(?!\d)/i,
  );
  return {
    id,
    name: title?.match[2] || fromFolder?.[2]?.replaceAll("-", " ") || (id ?? folderName),
    titleLine: title?.line.number ?? 1,
    size: letter === "S" || letter === "L" ? letter : "M",
    review_level: Number(level?.match[1] ?? 2),
    file_scope: readScope(section(lines, /^file\s+scope\b/i)),
    references: readReferences(section(lines, /^dependencies\b/i), id),
    steps: readSteps(lines),
  };
}

function findMatch(lines: readonly Line[], pattern: RegExp) {
  for (const line of lines) {
    const match = pattern.exec(plain(line.text));
    if (match) return { line, match };
  }
  return undefined;
}

function section(lines: readonly Line[], name: RegExp): Line[] {
  const index = lines.findIndex(
    ({ kind, level, text }) => kind === "heading" && level === 2 && name.test(plain(text)),
  );
  return index === -1 ? [] : linesUnder(lines, index, 2);
}

function readScope(lines: readonly Line[]): string[] {
  const entries = lines
    // Steps may follow with no heading of their own above them, and their boxes are no files.
    .filter(({ kind, text }) => kind === "bullet" && !/^\[[ xX]\] /.test(text))
    .map(({ text }) => /`([^`]+)`/.exec(text)?.[1]?.trim() ?? text.split(/\s/)[0] ?? "");
  return entries.filter((entry) => entry !== "");
}

function readReferences(lines: readonly Line[], ownId: string | undefined): Reference[] {
  if (/^[*_]?none\b/i.test(plain(lines[0]?.text ?? ""))) return [];
  const referencesIn = (find: (text: string) => Iterable<RegExpExecArray>) =>
    lines.flatMap(({ text, number }) =>
      [...find(plain(text))].map(([, area, id = ""]) => ({
        area: area?.toLowerCase(),
        id: id.toUpperCase(),
        line: number,
      })),
    );
  const opening = referencesIn((text) => {
    const match = OPENING_REFERENCE.exec(text);
    return match ? [match] : [];
  });
  const found =
    opening.length > 0
      ? opening
      : referencesIn((text) => text.matchAll(ANY_REFERENCE)).filter(({ id }) => id !== ownId);

  const distinct = new Map<string, Reference>();
  for (const one of found)
    if (!distinct.has(formatReference(one))) distinct.set(formatReference(one), one);
  return [...distinct.values()];
}
