import type { Tx } from "./tx.ts";

export interface Extension {
  readonly point: object;
  readonly value: unknown;
}

/** A list that a lower module reads and higher modules add to, in the order of `wiring.ts`. */
export interface ExtensionPoint<Value> {
  add(value: Value): Extension;
  in(tx: Tx): readonly Value[];
}

export function extensionPoint<Value>(): ExtensionPoint<Value> {
  const point: ExtensionPoint<Value> = {
    add: (value) => ({ point, value }),
    in: (tx) => (tx.extensions.get(point) ?? []) as readonly Value[],
  };
  return point;
}

/** Something that happened, which higher modules must see in the same transaction. */
export interface Hook<Facts> extends ExtensionPoint<(tx: Tx, facts: Facts) => void> {
  run(tx: Tx, facts: Facts): void;
}

export function hook<Facts>(): Hook<Facts> {
  const point = extensionPoint<(tx: Tx, facts: Facts) => void>();
  return {
    ...point,
    run(tx, facts) {
      for (const listener of point.in(tx)) listener(tx, facts);
    },
  };
}

/** A question that every module may answer with nothing, one value or several. */
export interface Survey<About, Value>
  extends ExtensionPoint<(tx: Tx, about: About) => Value | readonly Value[] | undefined> {
  of(tx: Tx, about: About): Value[];
}

export function survey<About, Value>(): Survey<About, Value> {
  const point = extensionPoint<(tx: Tx, about: About) => Value | readonly Value[] | undefined>();
  return { ...point, of: (tx, about) => point.in(tx).flatMap((ask) => ask(tx, about) ?? []) };
}
