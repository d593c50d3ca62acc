// Code calls downward directly. These are the few ways up, and `pipeline/wiring.ts` fills them all.
import type { Hold } from "../../contract/holds.ts";
import type { Tx } from "./tx.ts";

export type Extension = readonly [point: object, parts: readonly unknown[]];

type Part<About, Result> = (tx: Tx, about: About) => Result;

interface Point<About, Result> {
  readonly madeOf: (...parts: Part<About, Result>[]) => Extension;
  readonly run: (tx: Tx, about: About) => Result[];
}

function point<About, Result>(): Point<About, Result> {
  const key = {};
  return {
    madeOf: (...parts) => [key, parts],
    run: (tx, about) =>
      (tx.extensions.get(key) as Part<About, Result>[]).map((part) => part(tx, about)),
  };
}

/** Something that happened, which higher modules must see in the same transaction. */
export function hook<Facts>(): Point<Facts, unknown> {
  return point();
}

/** The reasons that something cannot proceed. The function that holds it also explains it. */
export function holdsOn<About>() {
  const { madeOf, run } = point<About, Hold | readonly Hold[] | undefined>();
  return {
    madeOf,
    of: (tx: Tx, about: About): Hold[] => run(tx, about).flatMap((held) => held ?? []),
  };
}
