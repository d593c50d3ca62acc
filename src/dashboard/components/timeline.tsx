import type { Tone } from "./inline.tsx";

export interface Span {
  readonly id: string;
  readonly title: string;
  readonly row: number;
  readonly start: number;
  readonly end: number;
  readonly tone: Tone;
}

/** Puts each span in the first row that was free when it began. */
export function inRows(spans: readonly Omit<Span, "row">[]): Span[] {
  const busyUntil: number[] = [];
  return spans
    .toSorted((a, b) => a.start - b.start)
    .map((span) => {
      const free = busyUntil.findIndex((end) => end <= span.start);
      const index = free < 0 ? busyUntil.length : free;
      busyUntil[index] = span.end;
      return { ...span, row: index + 1 };
    });
}

export function Timeline({ spans, rowName }: { spans: readonly Span[]; rowName: string }) {
  const first = spans.reduce(
    (earliest, { start }) => Math.min(earliest, start),
    Number.POSITIVE_INFINITY,
  );
  const length = spans.reduce((latest, { end }) => Math.max(latest, end), first) - first || 1;
  const percent = (amount: number) => `${(100 * amount) / length}%`;
  const rows = [...new Set(spans.map(({ row }) => row))].sort((a, b) => a - b);
  return (
    <div className="card padded stack tight">
      {rows.map((row) => (
        <div key={row} className="row">
          <span className="muted small nowrap">
            {rowName} {row}
          </span>
          <div className="track">
            {spans
              .filter((span) => span.row === row)
              .map(({ id, title, tone, start, end }) => (
                <span
                  key={id}
                  title={title}
                  data-tone={tone}
                  style={{ left: percent(start - first), width: percent(end - start) }}
                >
                  {title}
                </span>
              ))}
          </div>
        </div>
      ))}
    </div>
  );
}
