/** What is known of one table. */
export interface Known {
  /** By key. Null is a row that is known not to exist. */
  readonly rows: Map<string, object | null>;
  /** By query, until the table is next written. */
  readonly results: Map<string, readonly object[]>;
}

/** Decoded rows, kept because crossing into SQLite costs about a microsecond for each column. */
export interface Cache {
  of(table: string): Known;
  /** Counts what was added. Past the budget everything is forgotten, and is read again as needed. */
  charge(chars: number): void;
  clear(): void;
}

/** An object has 128 MB, and a decoded row takes a few times its stored size. */
const BUDGET_CHARS = 8_000_000;

export function createCache(): Cache {
  const tables = new Map<string, Known>();
  let charged = 0;

  function clear(): void {
    tables.clear();
    charged = 0;
  }

  return {
    clear,
    of(table) {
      let known = tables.get(table);
      if (!known) tables.set(table, (known = { rows: new Map(), results: new Map() }));
      return known;
    },
    charge(chars) {
      charged += chars;
      if (charged > BUDGET_CHARS) clear();
    },
  };
}
