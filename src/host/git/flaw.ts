import { Flaw } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import type { Scan } from "../secrets/objects.ts";
import { digestOf, shorten } from "../wording/text.ts";

/** `identity` is what makes it this flaw and no other. */
export function flaw(kind: Flaw["kind"], identity: unknown, text: string): Flaw {
  return { kind, id: digestOf([kind, identity]), text: shorten(redact(text), 1_000) };
}

export function sizeFlaw(path: string, blob: string, { bytes, isBinary }: Scan): Flaw | undefined {
  const limit = isBinary ? LIMITS.binary_file_bytes : LIMITS.text_file_bytes;
  if (bytes <= limit) return undefined;
  const text = `${path} has ${Math.round(bytes / 1e6)} MB, which every clone would carry for ever.`;
  return flaw("large_file", blob, text);
}

/** What a project adds to the rules on flaws, and takes from them. */
export interface Screening {
  /** Values that are secrets, though no shape gives them away. */
  readonly known: readonly string[];
  /** The paths of the files that are copied from the user's checkout. */
  readonly copied: readonly string[];
  readonly cleared: readonly string[];
}
