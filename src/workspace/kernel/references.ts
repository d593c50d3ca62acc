import { type Phrase, phrase } from "../../contract/phrase.ts";
import { Refusal, type RefusalCode } from "../../contract/refusal.ts";
import { listed, oneLine } from "./text.ts";

const ID_PREFIX = /^[0-9a-z]{4,12}$/;

/** Matches ids that start with a reference, by index. Bind it to `idPrefix(reference)`. */
export const HAS_ID_PREFIX = "id >= ?1 AND id < ?1 || '~'";

/** A reference that is too short, or could be no id, matches nothing. */
export function idPrefix(reference: string): string {
  return ID_PREFIX.test(reference) ? reference : "~";
}

interface Lookup<Row> {
  readonly noun: string;
  readonly code: RefusalCode;
  /** Where to find a right reference. */
  readonly advice: string | Phrase;
  describe(row: Row): string;
}

/** The one match of a reference. None is refused, and several are refused and listed. */
export function onlyMatch<Row>(
  reference: string,
  matches: readonly Row[],
  lookup: Lookup<Row>,
): Row {
  const [first] = matches;
  const quoted = `"${oneLine(reference, 80)}"`;
  if (first === undefined) {
    throw new Refusal(lookup.code, phrase`No ${lookup.noun} matches ${quoted}. ${lookup.advice}`);
  }
  if (matches.length === 1) return first;

  const candidates = listed(
    matches.map((row) => lookup.describe(row)),
    10,
  );
  throw new Refusal("ambiguous", `${quoted} matches several: ${candidates}. Give one's id.`);
}
