import type { SqlValue } from "./sql.ts";

/** A row, or some of its columns, as SQLite holds it. */
export type Stored = Record<string, SqlValue>;

export interface Columns {
  encode(column: string, value: unknown): SqlValue;
  decode(column: string, value: SqlValue): unknown;
  /** In place. */
  decodeRow(stored: Stored): object;
  /** In place, with all that its JSON columns hold. */
  freeze(row: object): object;
}

export function codecFor(json: readonly string[] = [], flags: readonly string[] = []): Columns {
  const isJson = new Set(json);
  const isFlag = new Set(flags);
  const encoded = [...json, ...flags];

  function decode(column: string, value: SqlValue): unknown {
    if (isFlag.has(column)) return value === 1;
    return typeof value === "string" && isJson.has(column) ? JSON.parse(value) : value;
  }

  return {
    decode,
    encode(column, value) {
      if (value === null) return null;
      if (isJson.has(column)) return JSON.stringify(value);
      return isFlag.has(column) ? Number(value) : (value as SqlValue);
    },
    decodeRow(stored) {
      const row: Record<string, unknown> = stored;
      for (const column of encoded) row[column] = decode(column, stored[column] ?? null);
      return row;
    },
    freeze(row) {
      for (const column of json) freezeDeeply((row as Record<string, unknown>)[column]);
      return Object.freeze(row);
    },
  };
}

function freezeDeeply(value: unknown): void {
  // An updated row shares its unchanged columns with the row before, and those are done.
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return;
  for (const inner of Object.values(value)) freezeDeeply(inner);
  Object.freeze(value);
}

const CHARS_PER_VALUE = 8;

/** Roughly what these values take in memory. */
export function weigh(values: readonly SqlValue[]): number {
  let chars = values.length * CHARS_PER_VALUE;
  for (const value of values) if (typeof value === "string") chars += value.length;
  return chars;
}
