import { useRef, useState } from "react";

/** Scrolling stops at fractions of a pixel. */
const SLACK_PX = 2;

/** Which file is at the top of the scroller, and how to bring another there. */
export function useCurrentFile() {
  const scroller = useRef<HTMLDivElement>(null);
  const [current, setCurrent] = useState(0);
  const sections = () => [...(scroller.current?.querySelectorAll<HTMLElement>(".diff-file") ?? [])];

  /** From the page itself: after a quick second key, `current` is still behind. */
  function locate(): number {
    const top = (scroller.current?.scrollTop ?? 0) + SLACK_PX;
    return Math.max(
      0,
      sections().findLastIndex(({ offsetTop }) => offsetTop <= top),
    );
  }
  return {
    scroller,
    current,
    locate,
    onScroll: () => setCurrent(locate()),
    goTo: (index: number) => sections()[index]?.scrollIntoView(),
  };
}
