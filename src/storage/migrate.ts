import type { Sql } from "./sql.ts";

export interface Migration {
  readonly name: string;
  readonly sql: string;
  /** Code that lacks it can still use the database, so a release can be rolled back across it. */
  readonly isAdditive?: true;
}

export interface LedgerEntry {
  readonly name: string;
  readonly checksum: string;
  readonly is_breaking: number;
}

/** The stored data cannot be used by this code. The message says what to do. */
export class MigrationError extends Error {
  override name = "MigrationError";
}

export function hasLedger(sql: Sql): boolean {
  return sql.first("SELECT 1 FROM sqlite_master WHERE name = 'migrations'") !== undefined;
}

export function readLedger(sql: Sql): LedgerEntry[] {
  return hasLedger(sql) ? sql.all("SELECT * FROM migrations ORDER BY name") : [];
}

/** Applies what is missing, in order, each in one transaction with its ledger row. */
export function migrate(sql: Sql, migrations: readonly Migration[]): void {
  const ledger = readLedger(sql);
  checkLedger(ledger, migrations);

  for (const migration of migrations) {
    if (ledger.some((entry) => entry.name === migration.name)) continue;
    try {
      sql.transaction(() => apply(sql, migration));
    } catch (cause) {
      const message = `The migration ${migration.name} failed and was undone: ${String(cause)}`;
      throw new MigrationError(message, { cause });
    }
  }
}

export function checkLedger(ledger: readonly LedgerEntry[], known: readonly Migration[]): void {
  for (const entry of ledger) {
    const migration = known.find(({ name }) => name === entry.name);
    if (!migration && entry.is_breaking) {
      throw new MigrationError(
        `This data was written by a newer Sluice (migration ${entry.name}). Upgrade Sluice to open it; nothing was changed.`,
      );
    }
    if (migration && checksum(migration.sql) !== entry.checksum) {
      throw new MigrationError(
        `The migration ${entry.name} differs from the one that made this data. Run an unmodified release; nothing was changed.`,
      );
    }
  }
}

function apply(sql: Sql, migration: Migration): void {
  sql.run(`CREATE TABLE IF NOT EXISTS migrations (
    name TEXT PRIMARY KEY, checksum TEXT NOT NULL, is_breaking INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID`);
  sql.run(migration.sql);
  sql.run(
    "INSERT INTO migrations VALUES (?, ?, ?)",
    migration.name,
    checksum(migration.sql),
    Number(!migration.isAdditive),
  );
  sql.cache.clear();
}

/** FNV-1a, which is enough to notice an edit. A checkout's line endings do not count as one. */
function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (const character of text.replaceAll("\r", "")) {
    hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x01000193);
  }
  return (hash >>> 0).toString(16).padStart(8, "0");
}
