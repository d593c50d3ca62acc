import { checkLedger, type LedgerEntry, type Migration, migrate } from "./migrate.ts";
import type { Sql, SqlValue } from "./sql.ts";

export interface TablePage {
  readonly table: string;
  readonly columns: string[];
  readonly rows: SqlValue[][];
}

const STAGE_PREFIX = "stage_";
const PAGE_CHARS = 200_000;

/** Well under the platform's 2 MB a row, whatever the script. */
const PIECE_CHARS = 400_000;

function listTables(sql: Sql): { name: string; is_virtual: number }[] {
  return sql.all(
    `SELECT name, sql LIKE 'CREATE VIRTUAL%' AS is_virtual FROM sqlite_master
     WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_cf_*'
     AND name NOT GLOB '${STAGE_PREFIX}*' AND name NOT GLOB '*_fts_*' ORDER BY name`,
  );
}

export function dropTables(sql: Sql): void {
  for (const { name } of listTables(sql)) sql.run(`DROP TABLE ${name}`);
  sql.cache.clear();
}

/** Every row, in pages. Search indexes are left out: they are rebuilt from their tables. */
export function* dumpTables(sql: Sql, skipped: readonly string[]): Generator<TablePage> {
  for (const { name: table, is_virtual } of listTables(sql)) {
    if (is_virtual || table === "migrations" || skipped.includes(table)) continue;
    let page: TablePage | undefined;
    let chars = 0;
    for (const row of sql.each<Record<string, SqlValue>>(`SELECT * FROM ${table}`)) {
      page ??= { table, columns: Object.keys(row), rows: [] };
      page.rows.push(Object.values(row));
      chars += Object.values(row).reduce<number>((sum, value) => sum + String(value).length, 0);
      if (chars < PAGE_CHARS) continue;
      yield page;
      [page, chars] = [undefined, 0];
    }
    if (page) yield page;
  }
}

/**
 * Replaces all tables with those of a snapshot, at the snapshot's own version, and then migrates
 * them. Call it inside a transaction.
 */
export function replaceTables(
  sql: Sql,
  migrations: readonly Migration[],
  ledger: readonly LedgerEntry[],
  pages: Iterable<TablePage>,
): void {
  checkLedger(ledger, migrations);
  dropTables(sql);
  migrate(
    sql,
    migrations.filter(({ name }) => ledger.some((entry) => entry.name === name)),
  );

  const tables = listTables(sql).map(({ name }) => name);
  for (const { table, columns, rows } of pages) {
    if (!tables.includes(table) || !columns.every((column) => /^\w+$/.test(column))) {
      throw new Error(`It has a table, ${table.slice(0, 40)}, that this version does not know.`);
    }
    const insert = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
    for (const row of rows) sql.run(insert, ...row);
  }
  migrate(sql, migrations);
  sql.cache.clear();
}

/** Lines kept on disk for a while, since a whole workspace does not fit in an object's memory. */
export interface Stage {
  add(line: string): void;
  lines(): Generator<string>;
  drop(): void;
}

export function openStage(sql: Sql, id: string): Stage {
  const table = STAGE_PREFIX + id;
  sql.run(
    `CREATE TABLE ${table} (id INTEGER PRIMARY KEY, piece TEXT NOT NULL, is_last INTEGER NOT NULL)`,
  );
  return {
    add(line) {
      for (let start = 0; start < line.length; ) {
        const cut = line.slice(start, start + PIECE_CHARS);
        const piece = cut.length === PIECE_CHARS ? cut.replace(/[\ud800-\udbff]$/, "") : cut;
        start += piece.length;
        sql.run(
          `INSERT INTO ${table} (piece, is_last) VALUES (?, ?)`,
          piece,
          Number(start >= line.length),
        );
      }
    },
    *lines() {
      let line = "";
      for (let id = 1; ; id++) {
        const row = sql.first<{ piece: string; is_last: number }>(
          `SELECT * FROM ${table} WHERE id = ?`,
          id,
        );
        if (!row) return;
        line += row.piece;
        if (!row.is_last) continue;
        yield line;
        line = "";
      }
    },
    drop: () => sql.run(`DROP TABLE IF EXISTS ${table}`),
  };
}

/** Removes what a transfer left when the object was stopped in the middle of it. */
export function dropStages(sql: Sql): void {
  const stages = sql.all<{ name: string }>(
    `SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '${STAGE_PREFIX}*'`,
  );
  for (const { name } of stages) sql.run(`DROP TABLE ${name}`);
}
