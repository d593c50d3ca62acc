import { stripVTControlCharacters } from "node:util";

/** Controls other than tab and newline, and the marks that reorder the text around them. */
// oxlint-disable-next-line no-control-regex -- finding control characters is the point
export const UNSAFE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that a terminal can only show: it moves no cursor and sets no title or clipboard. */
export function cleanText(text: string): string {
  if (text.search(UNSAFE) < 0) return text;
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(UNSAFE, "");
}

/** A copy of a JSON value with every string cleaned. */
export function cleanValue<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_key, part: unknown) =>
    typeof part === "string" ? cleanText(part) : part,
  );
}

/** JSON that keeps every character, with those that a terminal would act on escaped. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
