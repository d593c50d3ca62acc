import type { Known } from "./cache.ts";
import { codecFor, type Stored, weigh } from "./columns.ts";
import type { Sql, SqlValue } from "./sql.ts";
import { statementsFor } from "./statements.ts";

interface Db {
  readonly sql: Sql;
}

type Column<Row> = keyof Row & string;

interface TableShape<Row, Key> {
  readonly key: readonly Key[];
  readonly json?: readonly Column<Row>[];
  /** Booleans. SQLite would store a bound one as the text 'true'. */
  readonly flags?: readonly Column<Row>[];
  /**
   * Keep what was read or written in memory, for rows that are read again and again. Such a table
   * is written only through these methods, and its clauses name no other table. Every reader
   * shares its rows, so they are frozen.
   */
  readonly isCached?: true;
}

/** Typed rows over handwritten clauses. Each `clause` is the SQL that follows the table's name. */
export interface Table<Row, Key extends Column<Row>> {
  /** By the values of its key, in the key's order. */
  get(db: Db, ...key: SqlValue[]): Row | undefined;
  find(db: Db, clause: string, ...values: SqlValue[]): Row | undefined;
  list(db: Db, clause: string, ...values: SqlValue[]): Row[];
  /** One column of one row, where the rest of a wide row would be wasted. The clause has a LIMIT. */
  pick<Name extends Column<Row>>(
    db: Db,
    column: Name,
    clause: string,
    ...values: SqlValue[]
  ): Row[Name] | undefined;
  count(db: Db, clause: string, ...values: SqlValue[]): number;
  insert(db: Db, row: Row): Row;
  /** Inserts a row whose key SQLite numbers. */
  append(db: Db, row: Omit<Row, Key>): Row;
  /** Inserts or replaces, and writes nothing if the stored row is the same. */
  put(db: Db, row: Row): Row;
  /** Writes only the values that differ. `undefined` leaves a column alone. Gives the fresh row. */
  update(db: Db, key: Pick<Row, Key>, changes: Partial<Omit<Row, Key>>): Row;
  /** Removes one row, if it is there. */
  delete(db: Db, key: Pick<Row, Key>): void;
  remove(db: Db, clause: string, ...values: SqlValue[]): Row[];
  /** A whole statement that writes this table, for what the other methods cannot say. */
  run(db: Db, statement: string, ...values: SqlValue[]): void;
}

/** Values on their way to SQLite, and the same as they will read back. */
interface Encoded {
  readonly columns: string[];
  readonly values: SqlValue[];
  readonly row: Record<string, unknown>;
}

/** A longer result is a sweep, which would only push out the rows that are in use. */
const LONGEST_KEPT_RESULT = 600;

export function table<Row extends object, Key extends Column<Row>>(
  name: string,
  shape: TableShape<Row, Key>,
): Table<Row, Key> {
  const codec = codecFor(shape.json, shape.flags);
  const statements = statementsFor(name, shape.key);
  const keyOf = (row: Pick<Row, Key>) => shape.key.map((column) => row[column] as SqlValue);
  const labelOf = (key: readonly SqlValue[]) =>
    key.length === 1 ? String(key[0]) : JSON.stringify(key);

  function known(db: Db): Known | undefined {
    return shape.isCached && db.sql.cache.of(name);
  }

  function keep(db: Db, key: SqlValue[], row: Row | null, values: SqlValue[] = key): void {
    if (!shape.isCached) return;
    db.sql.cache.of(name).rows.set(labelOf(key), row && codec.freeze(row));
    db.sql.cache.charge(weigh(values));
  }

  function read(db: Db, clause: string, values: SqlValue[]): Row[] {
    const found = db.sql.all<Stored>(`SELECT * FROM ${name} ${clause}`, ...values);
    const isKept = shape.isCached && found.length <= LONGEST_KEPT_RESULT;
    return found.map((stored) => {
      const asStored = isKept && Object.values(stored);
      const row = codec.decodeRow(stored) as Row;
      if (asStored) keep(db, keyOf(row), row, asStored);
      return row;
    });
  }

  function write(db: Db, statement: string, values: SqlValue[]): Stored[] {
    if (shape.isCached) db.sql.cache.noteWrite(name);
    return db.sql.all<Stored>(statement, ...values);
  }

  /** Leaves out what is `undefined`, and what `before` holds already. */
  function encode(changes: object, before?: Record<string, unknown>): Encoded {
    const encoded: Encoded = { columns: [], values: [], row: { ...(before ?? changes) } };
    for (const column of Object.keys(changes)) {
      const given = (changes as Record<string, unknown>)[column];
      if (given === undefined || given === before?.[column]) continue;
      const value = codec.encode(column, given);
      if (before && value === codec.encode(column, before[column])) continue;
      encoded.columns.push(column);
      encoded.values.push(value);
      if (before || value !== given) encoded.row[column] = codec.decode(column, value);
    }
    return encoded;
  }

  function get(db: Db, ...key: SqlValue[]): Row | undefined {
    const kept = known(db)?.rows.get(labelOf(key));
    if (kept !== undefined) return (kept ?? undefined) as Row | undefined;
    const [row] = read(db, statements.byKey, key);
    if (!row) keep(db, key, null);
    return row;
  }

  /** The result of a query, which is run only if the table was written since it last ran. */
  function recall<Found extends object>(
    db: Db,
    query: string,
    values: SqlValue[],
    run: () => Found[],
  ): readonly Found[] {
    const results = known(db)?.results;
    if (!results) return run();
    const label = query + JSON.stringify(values);
    const kept = results.get(label) as Found[] | undefined;
    if (kept) return kept;
    const found = run();
    if (found.length <= LONGEST_KEPT_RESULT) results.set(label, found);
    db.sql.cache.charge(label.length);
    return found;
  }

  function list(db: Db, clause: string, ...values: SqlValue[]): Row[] {
    return [...recall(db, clause, values, () => read(db, clause, values))];
  }

  function store(db: Db, kind: "insert" | "put", given: Row): Row {
    const { columns, values, row } = encode(given);
    write(db, statements[kind](columns), values);
    keep(db, keyOf(given), row as Row, values);
    return row as Row;
  }

  return {
    get,
    list,
    find: (db, clause, ...values) => list(db, `${clause} LIMIT 1`, ...values)[0],
    insert: (db, row) => store(db, "insert", row),
    put: (db, row) => store(db, "put", row),

    pick(db, column, clause, ...values) {
      const query = `SELECT ${column} FROM ${name} ${clause}`;
      const [stored] = recall(db, query, values, () => db.sql.all<Stored>(query, ...values));
      return stored && (codec.decode(column, stored[column] ?? null) as Row[typeof column]);
    },

    count(db, clause, ...values) {
      const query = `SELECT count(*) AS total FROM (SELECT 1 FROM ${name} ${clause})`;
      return db.sql.first<{ total: number }>(query, ...values)?.total ?? 0;
    },

    append(db, given) {
      const { columns, values, row } = encode(given);
      write(db, statements.insert(columns), values);
      // Cheaper than RETURNING, for which SQLite sets up a temporary table.
      const key = db.sql.first<Stored>(`SELECT last_insert_rowid() AS ${shape.key.join()}`);
      const added = Object.assign(row, key) as Row;
      keep(db, keyOf(added), added, values);
      return added;
    },

    update(db, of, changes) {
      const key = keyOf(of);
      const before = get(db, ...key);
      if (!before) throw new Error(`No row of ${name} has the key ${key.join()}.`);
      const { columns, values, row } = encode(changes, before as Record<string, unknown>);
      if (columns.length === 0) return before;
      write(db, statements.update(columns), [...key, ...values]);
      keep(db, key, row as Row, values);
      return row as Row;
    },

    delete(db, of) {
      const key = keyOf(of);
      write(db, `DELETE FROM ${name} ${statements.byKey}`, key);
      keep(db, key, null);
    },

    remove(db, clause, ...values) {
      const removed = write(db, `DELETE FROM ${name} ${clause} RETURNING *`, values);
      const rows = removed.map((stored) => codec.decodeRow(stored) as Row);
      for (const row of rows) known(db)?.rows.delete(labelOf(keyOf(row)));
      return rows;
    },

    run(db, statement, ...values) {
      known(db)?.rows.clear();
      write(db, statement, values);
    },
  };
}
