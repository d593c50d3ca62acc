import type { Tone } from "./inline.tsx";

export interface Span {
  readonly id: string;
  readonly title: string;
  readonly lane: number;
  readonly start: number;
  readonly end: number;
  readonly tone: Tone;
}

/** Puts each span in the first lane that was free when it began. */
export function inLanes(spans: readonly Omit<Span, "lane">[]): Span[] {
  const busyUntil: number[] = [];
  return spans
    .toSorted((a, b) => a.start - b.start)
    .map((span) => {
      const free = busyUntil.findIndex((end) => end <= span.start);
      const index = free < 0 ? busyUntil.length : free;
      busyUntil[index] = span.end;
      return { ...span, lane: index + 1 };
    });
}

export function Timeline({ spans }: { spans: readonly Span[] }) {
  const first = spans.reduce(
    (earliest, { start }) => Math.min(earliest, start),
    Number.POSITIVE_INFINITY,
  );
  const length = spans.reduce((latest, { end }) => Math.max(latest, end), first) - first || 1;
  const percent = (amount: number) => `${(100 * amount) / length}%`;
  const lanes = [...new Set(spans.map(({ lane }) => lane))].sort((a, b) => a - b);
  return (
    <div className="card padded stack tight">
      {lanes.map((lane) => (
        <div key={lane} className="row">
          <span className="muted small nowrap">Lane {lane}</span>
          <div className="lane">
            {spans
              .filter((span) => span.lane === lane)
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
