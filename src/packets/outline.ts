import MarkdownIt from "markdown-it";

/** One line of a Markdown file, and the part that it plays. */
export interface Line {
  /** Counted from 1. */
  readonly number: number;
  /** `hidden` lines are code or comment, and mean nothing to a packet. */
  readonly kind: "heading" | "rule" | "bullet" | "text" | "hidden";
  /** A heading's level. */
  readonly level: number;
  /** Without its marker. */
  readonly text: string;
}

// In a packet `---` is always a divider, and indentation never makes code.
const parser = new MarkdownIt("commonmark", { html: false }).disable([
  "lheading",
  "code",
  "reference",
  "inline",
  "text_join",
]);

const BULLET = /^\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)/;

export function splitLines(text: string): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
}

export function outline(source: string): Line[] {
  const raw = splitLines(source).map((line) =>
    line.replace(/[\u00a0\u2007\u202f]/g, " ").replace(/[\u200b\ufeff]/g, ""),
  );
  const lines = raw.map(
    (text, index): Line => ({ number: index + 1, kind: "text", level: 0, text: text.trim() }),
  );
  const mark = (index: number, part: Partial<Line>) => {
    const line = lines[index];
    if (line) lines[index] = { ...line, ...part };
  };

  const tokens = parser.parse(raw.join("\n"), {});
  for (const [position, { type, tag, map }] of tokens.entries()) {
    const [first = 0, end = 0] = map ?? [];
    const isQuoted = lines[first]?.text.startsWith(">");
    if (type === "fence")
      for (let index = first; index < end; index += 1) mark(index, { kind: "hidden" });
    else if (isQuoted) continue;
    else if (type === "hr") mark(first, { kind: "rule" });
    else if (type === "list_item_open")
      mark(first, { kind: "bullet", text: (raw[first] ?? "").replace(BULLET, "").trim() });
    else if (type === "heading_open") {
      mark(first, {
        kind: "heading",
        level: Number(tag.slice(1)),
        text: tokens[position + 1]?.content ?? "",
      });
    }
  }
  return hideComments(lines);
}

function hideComments(lines: readonly Line[]): Line[] {
  let isInComment = false;
  return lines.map((line) => {
    const isHidden = isInComment || (line.kind === "text" && line.text.startsWith("<!--"));
    isInComment = isHidden && !line.text.includes("-->");
    return isHidden ? { ...line, kind: "hidden" } : line;
  });
}

/** The lines after the one at `index`, up to the next divider or heading of `level` or above. */
export function linesUnder(lines: readonly Line[], index: number, level: number): Line[] {
  const rest = lines.slice(index + 1);
  const end = rest.findIndex(
    (line) => line.kind === "rule" || (line.kind === "heading" && line.level <= level),
  );
  return (end === -1 ? rest : rest.slice(0, end)).filter(
    ({ kind, text }) => kind !== "hidden" && text !== "",
  );
}

/** The text without the marks that make it bold or code. */
export function plain(text: string): string {
  return text.replace(/\*\*|__|`/g, "").trim();
}

export interface Box {
  readonly text: string;
  readonly isTicked: boolean;
}

export interface Step {
  readonly number: number;
  readonly name: string;
  readonly heading: Line;
  readonly lines: readonly Line[];
  readonly boxes: readonly Box[];
}

/** Steps have the same shape in `PROMPT.md` and in `STATUS.md`. */
export function readSteps(lines: readonly Line[]): Step[] {
  return lines.flatMap((heading, index) => {
    const match =
      heading.level === 3 &&
      heading.kind === "heading" &&
      /^step\s+(\d+)\s*[:.–—-]\s*(.*)/i.exec(plain(heading.text));
    if (!match) return [];
    const body = linesUnder(lines, index, 3);
    return {
      number: Number(match[1]),
      name: match[2] ?? "",
      heading,
      lines: body,
      boxes: readBoxes(body),
    };
  });
}

export function readBoxes(lines: readonly Line[]): Box[] {
  return lines.flatMap(({ kind, text }) => {
    const match = kind === "bullet" && /^\[([ xX])\]\s*(.*)/.exec(text);
    return match ? { text: match[2] ?? "", isTicked: match[1] !== " " } : [];
  });
}
