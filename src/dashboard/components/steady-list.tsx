import {
  Children,
  createContext,
  isValidElement,
  type ReactNode,
  useEffect,
  useState,
} from "react";

/** Longer than the gap of a double click. */
const SETTLE_MS = 700;

/** True inside a card that has only just come to where it is. Its buttons take no click yet. */
export const HasJustMoved = createContext(false);

/**
 * A list of keyed cards. When one goes, the next slides under the pointer, and a click that was
 * meant for the first must not answer it.
 */
export function SteadyList({ children }: { children: ReactNode }) {
  const cards = Children.toArray(children).filter(isValidElement);
  const orderOf = (length: number) =>
    cards
      .slice(0, length)
      .map(({ key }) => `${key}\n`)
      .join("");
  const order = orderOf(cards.length);
  const [settled, setSettled] = useState(order);

  useEffect(() => {
    const timer = setTimeout(() => setSettled(order), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [order]);

  return cards.map((card, index) => (
    <HasJustMoved key={card.key} value={!settled.startsWith(orderOf(index + 1))}>
      {card}
    </HasJustMoved>
  ));
}
