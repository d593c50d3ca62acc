import {
  defaultRangeExtractor,
  type ReactVirtualizerOptions,
  useVirtualizer,
  type Virtualizer,
} from "@tanstack/react-virtual";
import { type ReactNode, type RefObject, useRef } from "react";

type Options = Partial<ReactVirtualizerOptions<HTMLDivElement, HTMLLIElement>> & {
  readonly count: number;
  readonly rowHeight: number;
  /** A row that stays drawn when it is scrolled away, because it holds a form. */
  readonly pinned?: number;
};

export interface VirtualRows {
  readonly scroller: RefObject<HTMLDivElement | null>;
  readonly virtualizer: Virtualizer<HTMLDivElement, HTMLLIElement>;
}

export function useVirtualRows({ rowHeight, pinned = -1, ...options }: Options): VirtualRows {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer<HTMLDivElement, HTMLLIElement>({
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    useFlushSync: false,
    rangeExtractor(range) {
      const visible = defaultRangeExtractor(range);
      return pinned < 0 || visible.includes(pinned)
        ? visible
        : [...visible, pinned].sort((a, b) => a - b);
    },
    ...options,
  });
  return { scroller, virtualizer };
}

/** A list of any length that draws only the rows in view. */
export function VirtualList({
  rows,
  label,
  children,
}: {
  rows: VirtualRows;
  label: string;
  children: (index: number) => ReactNode;
}) {
  const { scroller, virtualizer } = rows;
  return (
    <div className="page-body" ref={scroller} role="group" aria-label={label} tabIndex={0}>
      <ul className="virtual-list" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ key, index, start }) => (
          <li
            key={key}
            data-index={index}
            ref={virtualizer.measureElement}
            style={{ transform: `translateY(${start}px)` }}
          >
            {children(index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
