// The libraries for this build Unicode tables as they load, which takes longer than `sluice status` runs.

// oxlint-disable-next-line no-control-regex -- a colour code begins with ESC
const COLOUR = /(\u001b\[[\d;]*m)/g;
const RESET = "\u001b[0m";

/** Anything but Latin text, punctuation and the marks that Sluice draws with, all one column wide. */
const UNUSUAL = /[^ -\u02ff\u2010-\u2027\u2190-\u2212\u2500-\u25f7✓✗›]/;

const WIDE = String.raw`[\p{Emoji_Presentation}\ufe0f\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60\uffe0-\uffe6]`;
const INVISIBLE = String.raw`^[\p{M}\p{Cf}\p{Cc}]+$`;

let measures: { segmenter: Intl.Segmenter; wide: RegExp; invisible: RegExp } | undefined;

/** Each character as a reader sees it, with the columns that it takes. */
function cellsOf(text: string): (readonly [character: string, width: number])[] {
  if (!UNUSUAL.test(text)) return Array.from(text, (character) => [character, 1]);
  measures ??= {
    segmenter: new Intl.Segmenter(),
    wide: new RegExp(WIDE, "u"),
    invisible: new RegExp(INVISIBLE, "u"),
  };
  const { segmenter, wide, invisible } = measures;
  return Array.from(segmenter.segment(text), ({ segment }) => [
    segment,
    invisible.test(segment) ? 0 : wide.test(segment) ? 2 : 1,
  ]);
}

export function widthOf(text: string): number {
  const plain = text.replace(COLOUR, "");
  return UNUSUAL.test(plain)
    ? cellsOf(plain).reduce((sum, [, width]) => sum + width, 0)
    : plain.length;
}

export function truncate(text: string, limit: number): string {
  if (widthOf(text) <= limit) return text;
  const cells = text
    .split(COLOUR)
    .flatMap((part, index) => (index % 2 === 1 ? [[part, 0] as const] : cellsOf(part)));
  let [kept, room] = ["", limit - 1];
  for (const [character, width] of cells) {
    room -= width;
    if (room < 0) break;
    kept += character;
  }
  return `${kept}…${kept.includes("\u001b") ? RESET : ""}`;
}

/** Breaks only at spaces, so that an address or a token can still be copied whole. */
export function wrap(line: string, limit: number): string[] {
  if (limit === Number.POSITIVE_INFINITY) return [line];
  const lines: string[] = [];
  let [current, used] = ["", 0];
  for (const word of line.split(/(?= [^ ])/)) {
    const width = widthOf(word);
    const isBreak = used > 0 && used + width > limit;
    if (isBreak) lines.push(current);
    [current, used] = isBreak ? [word.slice(1), width - 1] : [current + word, used + width];
  }
  return [...lines, current];
}
