import type { Sql, SqlValue } from "./sql.ts";

interface Db {
  readonly sql: Sql;
}

type Column<Row> = keyof Row & string;
type Stored = Record<string, SqlValue>;

interface TableShape<Row, Key> {
  readonly key: readonly Key[];
  readonly json?: readonly Column<Row>[];
  /** Booleans. SQLite would store a bound one as the text 'true'. */
  readonly flags?: readonly Column<Row>[];
  /** Keep results in memory until the table is written: for small rows that are read again and again. */
  readonly isCached?: true;
  /** A unique column. A row that was just written is found by it with no query. */
  readonly foundBy?: Column<Row>;
}

/** Typed rows over handwritten clauses. Each `clause` is the SQL that follows the table's name. */
export interface Table<Row, Key extends Column<Row>> {
  find(db: Db, clause: string, ...values: SqlValue[]): Row | undefined;
  list(db: Db, clause: string, ...values: SqlValue[]): Row[];
  count(db: Db, clause: string, ...values: SqlValue[]): number;
  insert(db: Db, row: Row): Row;
  /** Inserts a row whose key SQLite numbers. */
  append(db: Db, row: Omit<Row, Key>): Row;
  /** Inserts or replaces, and writes nothing if the stored row is the same. */
  put(db: Db, row: Row): Row;
  /** Writes nothing if no value differs. `undefined` leaves a column alone. Gives the fresh row. */
  update(db: Db, key: Pick<Row, Key>, changes: Partial<Row>): Row;
  remove(db: Db, clause: string, ...values: SqlValue[]): Row[];
  /** A whole statement that writes this table, for what the other methods cannot say. */
  run(db: Db, statement: string, ...values: SqlValue[]): void;
}

const CACHED_ROWS = 600;

export function table<Row extends object, Key extends Column<Row>>(
  name: string,
  shape: TableShape<Row, Key>,
): Table<Row, Key> {
  const json = new Set<string>(shape.json);
  const flags = new Set<string>(shape.flags);

  function encode(row: object): [string[], SqlValue[]] {
    const entries = Object.entries(row).filter(([, value]) => value !== undefined);
    const values = entries.map(([column, value]): SqlValue => {
      if (value === null) return null;
      if (json.has(column)) return JSON.stringify(value);
      return flags.has(column) ? Number(value) : value;
    });
    return [entries.map(([column]) => column), values];
  }

  function decode(stored: Stored): Row {
    const row: Record<string, unknown> = stored;
    for (const column of flags) row[column] = stored[column] === 1;
    for (const column of json) {
      const text = stored[column];
      if (typeof text === "string") row[column] = JSON.parse(text);
    }
    return row as Row;
  }

  function write(db: Db, query: string, values: SqlValue[]): Stored[] {
    db.sql.cache.delete(name);
    return db.sql.all<Stored>(query, ...values);
  }

  function list(db: Db, clause: string, ...values: SqlValue[]): Row[] {
    const read = () => db.sql.all<Stored>(`SELECT * FROM ${name} ${clause}`, ...values).map(decode);
    if (!shape.isCached) return read();

    const query = clause + JSON.stringify(values);
    const known = db.sql.cache.get(name);
    const hit = known?.results.get(query) as Row[] | undefined;
    if (hit) return [...hit];

    const rows = read();
    const kept =
      known && known.rows < CACHED_ROWS
        ? known
        : { rows: 0, results: new Map<string, unknown[]>() };
    kept.rows += rows.length + 1;
    kept.results.set(query, rows);
    if (rows.length < CACHED_ROWS) db.sql.cache.set(name, kept);
    return [...rows];
  }

  function remember(db: Db, row: Row): Row {
    const { foundBy } = shape;
    if (foundBy === undefined) return row;
    const query = `WHERE ${foundBy} = ? LIMIT 1${JSON.stringify([row[foundBy]])}`;
    db.sql.cache.set(name, { rows: 1, results: new Map([[query, [row]]]) });
    return row;
  }

  function insertion(columns: string[]): string {
    return `INSERT INTO ${name} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
  }

  const matchesKey = shape.key.map((column, index) => `${column} = ?${index + 1}`).join(" AND ");

  return {
    list,
    run: (db, statement, ...values) => void write(db, statement, values),
    find: (db, clause, ...values) => list(db, `${clause} LIMIT 1`, ...values)[0],

    count(db, clause, ...values) {
      const query = `SELECT count(*) AS total FROM (SELECT 1 FROM ${name} ${clause})`;
      return db.sql.first<{ total: number }>(query, ...values)?.total ?? 0;
    },

    insert(db, row) {
      const [columns, values] = encode(row);
      write(db, insertion(columns), values);
      return remember(db, row);
    },

    append(db, row) {
      const [columns, values] = encode(row);
      const [key] = write(db, `${insertion(columns)} RETURNING ${shape.key.join()}`, values);
      return { ...row, ...key } as Row;
    },

    put(db, row) {
      const [columns, values] = encode(row);
      const others = columns.filter((column) => !shape.key.some((key) => key === column));
      const assignments = others.map((column) => `${column} = excluded.${column}`).join();
      const differs = others.map((column) => `${column} IS NOT excluded.${column}`).join(" OR ");
      const onConflict =
        others.length === 0 ? "NOTHING" : `UPDATE SET ${assignments} WHERE ${differs}`;
      write(db, `${insertion(columns)} ON CONFLICT (${shape.key.join()}) DO ${onConflict}`, values);
      return row;
    },

    update(db, key, changes) {
      const keyValues = shape.key.map((column) => key[column] as SqlValue);
      const [columns, values] = encode(changes);
      const slot = (index: number) => `?${keyValues.length + index + 1}`;
      const assignments = columns.map((column, index) => `${column} = ${slot(index)}`).join();
      const differs = columns
        .map((column, index) => `${column} IS NOT ${slot(index)}`)
        .join(" OR ");
      const query = `UPDATE ${name} SET ${assignments} WHERE ${matchesKey} AND (${differs}) RETURNING *`;

      const [changed] = columns.length === 0 ? [] : write(db, query, [...keyValues, ...values]);
      const row = changed ? decode(changed) : list(db, `WHERE ${matchesKey}`, ...keyValues)[0];
      if (!row) throw new Error(`No row of ${name} has the key ${keyValues.join()}.`);
      return remember(db, row);
    },

    remove: (db, clause, ...values) =>
      write(db, `DELETE FROM ${name} ${clause} RETURNING *`, values).map(decode),
  };
}
