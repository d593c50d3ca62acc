/** What is known of one table. */
export interface Known {
  /** By key. Null is a row that is known not to exist. */
  readonly rows: Map<string, object | null>;
  /** By query, until the table is next written. */
  readonly results: Map<string, readonly object[]>;
  /** The cache's `version` when the table was last written. */
  writtenIn: number;
}

/** Decoded rows, kept because crossing into SQLite costs about a microsecond for each column. */
export interface Cache {
  of(table: string): Known;
  /** Counts what was added. Past the budget everything is forgotten, and is read again as needed. */
  charge(chars: number): void;
  noteWrite(table: string): void;
  /** Also for after a write that went around the tables' methods. */
  clear(): void;
  /** Rises with every write. */
  version(): number;
  /** Forgets the tables that were written after that version. */
  forgetSince(version: number): void;
}

/** An object has 128 MB, and a decoded row takes a few times its stored size. */
const BUDGET_CHARS = 8_000_000;

export function createCache(): Cache {
  const tables = new Map<string, Known>();
  let charged = 0;
  let version = 0;
  let clearedIn = 0;

  function clear(): void {
    tables.clear();
    charged = 0;
    clearedIn = ++version;
  }

  function of(table: string): Known {
    let known = tables.get(table);
    if (!known) tables.set(table, (known = { rows: new Map(), results: new Map(), writtenIn: 0 }));
    return known;
  }

  return {
    clear,
    of,
    version: () => version,
    noteWrite(table) {
      const known = of(table);
      known.results.clear();
      known.writtenIn = ++version;
    },
    forgetSince(since) {
      // Which tables were written before the clearing is no longer known.
      if (clearedIn > since) return clear();
      for (const [table, { writtenIn }] of tables) if (writtenIn > since) tables.delete(table);
    },
    charge(chars) {
      charged += chars;
      if (charged > BUDGET_CHARS) clear();
    },
  };
}
