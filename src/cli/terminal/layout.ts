import { bold, dim, green, isTerminal } from "./style.ts";
import { truncate, widthOf, wrap } from "./width.ts";

const GAP = "  ";
const NARROWEST_COLUMN = 12;

/** A pipe has no width, so nothing sent to one is cut or wrapped. */
export function screenWidth(): number {
  return (isTerminal && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

export function oneLine(text: string): string {
  return text.replace(/\s*[\n\t]\s*/g, " ");
}

export function indent(text: string, prefix = GAP): string {
  const width = screenWidth() - widthOf(prefix);
  return text
    .split("\n")
    .flatMap((line) => wrap(line, width))
    .map((line) => `${prefix}${line}`.trimEnd())
    .join("\n");
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

/** Aligned columns, one line per row. On a narrow screen the widest column gives way first. */
export function table(rows: readonly (readonly string[])[], header?: readonly string[]): string {
  const all = [...(header ? [header.map(dim)] : []), ...rows.map((row) => row.map(oneLine))];
  const widths = (all[0] ?? []).map((_, column) =>
    all.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? "")), 0),
  );
  let excess = widths.reduce((sum, width) => sum + width + GAP.length, 0) - screenWidth();
  for (; excess > 0 && Math.max(...widths) > NARROWEST_COLUMN; excess--) {
    const widest = Math.max(...widths);
    widths[widths.lastIndexOf(widest)] = widest - 1;
  }
  const cells = (row: readonly string[]) =>
    widths.flatMap((width, column) =>
      width ? pad(truncate(row[column] ?? "", width), width) : [],
    );
  return all.map((row) => `${GAP}${cells(row).join(GAP)}`.trimEnd()).join("\n");
}

type Absent = null | undefined | false;

/** Labelled values, each wrapped beside its label. Those with no value are left out. */
export function fields(entries: readonly (readonly [string, string | Absent])[]): string {
  const present = entries.flatMap(([label, value]) => (value ? [{ label, value }] : []));
  const width = Math.max(0, ...present.map(({ label }) => widthOf(label)));
  const margin = " ".repeat(width + 2 * GAP.length);
  return present
    .map(({ label, value }) => {
      return `${GAP}${pad(dim(label), width)}${GAP}${indent(value, margin).slice(margin.length)}`;
    })
    .join("\n");
}

export function section(title: string, body: string | Absent): string {
  return body ? `${bold(title)}\n${body}` : "";
}

export function paragraphs(...parts: (string | Absent)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function lines(...parts: (string | Absent)[]): string {
  return parts.filter(Boolean).join("\n");
}

export function bar(current: number, total: number, width = 20): string {
  const filled = total > 0 ? Math.round(Math.min(1, current / total) * width) : 0;
  return green("━".repeat(filled)) + dim("─".repeat(width - filled));
}
