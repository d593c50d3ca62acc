import { type Cache, createCache } from "./cache.ts";

export type SqlValue = string | number | null;

/** The part of a Durable Object's storage that Sluice uses. */
export interface Storage {
  readonly sql: {
    exec(query: string, ...values: SqlValue[]): Iterable<unknown> & { toArray(): unknown[] };
    readonly databaseSize: number;
  };
  transactionSync<Result>(body: () => Result): Result;
}

export interface Sql {
  all<Row>(query: string, ...values: SqlValue[]): Row[];
  first<Row>(query: string, ...values: SqlValue[]): Row | undefined;
  run(query: string, ...values: SqlValue[]): void;
  /** One row at a time, for a result too large to hold. Read it to its end. */
  each<Row>(query: string): Iterable<Row>;
  sizeBytes(): number;
  /** Rolls back if the body throws. */
  transaction<Result>(body: () => Result): Result;
  /** A rollback takes out the tables that it undid. */
  readonly cache: Cache;
}

export function openSql(storage: Storage): Sql {
  const cache = createCache();

  function all<Row>(query: string, ...values: SqlValue[]): Row[] {
    return storage.sql.exec(query, ...values).toArray() as Row[];
  }

  return {
    all,
    cache,
    first: <Row>(query: string, ...values: SqlValue[]) => all<Row>(query, ...values)[0],
    run: (query, ...values) => void all(query, ...values),
    each: <Row>(query: string) => storage.sql.exec(query) as Iterable<Row>,
    sizeBytes: () => storage.sql.databaseSize,
    transaction(body) {
      const version = cache.version();
      try {
        return storage.transactionSync(body);
      } catch (error) {
        cache.forgetSince(version);
        throw error;
      }
    },
  };
}
