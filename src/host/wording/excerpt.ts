import { stripVTControlCharacters } from "node:util";
import { LIMITS } from "../../contract/limits.ts";
import type { Redactor } from "../secrets/redact.ts";

const TROUBLE = /\b(error|fail(ed|ure)?|panic(ked)?|exception|not ok)\b|[×✗]/i;
const LEAD_IN_CHARS = 500;
const FIRST_ERRORS_CHARS = 6_000;
const TAIL_CHARS = LIMITS.log_chars - FIRST_ERRORS_CHARS - 100;

/** Reduces output of any length to its first errors and its end, in bounded memory. */
export function createExcerpt(redact: Redactor) {
  let firstErrors = "";
  let tail = "";
  let hasGap = false;

  function keepFirstErrors(leaving: string): void {
    if (firstErrors !== "") {
      firstErrors += leaving.slice(0, FIRST_ERRORS_CHARS - firstErrors.length);
      return;
    }
    const at = leaving.search(TROUBLE);
    if (at === -1) return;
    const from = at < LEAD_IN_CHARS ? 0 : leaving.indexOf("\n", at - LEAD_IN_CHARS) + 1;
    const start = from > at || at - from > LEAD_IN_CHARS ? at : from;
    firstErrors = leaving.slice(start, start + FIRST_ERRORS_CHARS);
  }

  function shed(): void {
    // Cutting between lines keeps a secret whole, so that redaction still recognises it.
    const earliest = tail.length - TAIL_CHARS;
    const newline = tail.indexOf("\n", earliest);
    const cut = newline === -1 || newline - earliest > 2_000 ? earliest : newline + 1;
    keepFirstErrors(tail.slice(0, cut));
    tail = tail.slice(cut);
    hasGap = true;
  }

  return {
    add(this: void, text: string): void {
      tail += text;
      if (tail.length > 4 * LIMITS.log_chars) shed();
    },
    text(): string {
      if (tail.length > (hasGap ? TAIL_CHARS : LIMITS.log_chars)) shed();
      const whole = hasGap ? `${firstErrors}\n[…]\n${tail}` : tail;
      return redact(stripVTControlCharacters(whole)).slice(-LIMITS.log_chars);
    },
  };
}
