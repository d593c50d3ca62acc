import { ArrowDown, ArrowUp } from "lucide-react";
import { plural } from "../../contract/words.ts";
import type { Span } from "./rows.ts";

const STEP = 20;

interface GapProps {
  readonly hidden: Span;
  readonly isLast: boolean;
  /** Absent for a file whose other lines were too large to fetch. */
  readonly reveal: ((span: Span) => void) | undefined;
}

/** Unchanged lines that are folded away. */
export function Gap({ hidden, isLast, reveal }: GapProps) {
  const { from, to } = hidden;
  const count = to - from + 1;
  const lines = plural(count, "unchanged line");
  if (!reveal) return <div className="diff-gap">{lines}, in a file too large to unfold</div>;
  const step = (Icon: typeof ArrowUp, label: string, span: Span) => (
    <button type="button" aria-label={label} title={label} onClick={() => reveal(span)}>
      <Icon />
    </button>
  );
  return (
    <div className="diff-gap">
      {count > STEP &&
        from > 1 &&
        step(ArrowDown, `Show the next ${STEP} lines`, { from, to: from + STEP - 1 })}
      {count > STEP &&
        !isLast &&
        step(ArrowUp, `Show the ${STEP} lines before`, { from: to - STEP + 1, to })}
      <button type="button" onClick={() => reveal(hidden)}>
        Show {lines}
      </button>
    </div>
  );
}
