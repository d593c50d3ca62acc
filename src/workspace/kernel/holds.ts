import type { Hold, HoldKind } from "../../contract/holds.ts";
import { inWords, type Phrase } from "../../contract/phrase.ts";

export function distinctHolds(holds: readonly Hold[]): Hold[] {
  return [...new Map(holds.map((hold) => [hold.reason, hold])).values()];
}

export function findHold(holds: readonly Hold[], ...kinds: HoldKind[]): Hold | undefined {
  return holds.find(({ kind }) => kinds.includes(kind));
}

/** A hold's reason, with its names, for use in a longer sentence. */
export function reasonOf({ reason, parts }: Hold): Phrase {
  return parts ?? [reason];
}

export function holdSaying(kind: HoldKind, parts: Phrase): Hold {
  return { kind, reason: inWords(parts), parts };
}
