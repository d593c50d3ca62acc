/** The statements that write one table. Each takes the columns that it sets. */
export interface Statements {
  /** Matches one row, by the first parameters. */
  readonly byKey: string;
  insert(columns: readonly string[]): string;

  put(columns: readonly string[]): string;
  update(columns: readonly string[]): string;
}

/** workerd finds a prepared statement fastest when it is given the very same string again. */
function builtOnce(build: (columns: readonly string[]) => string): typeof build {
  const built = new Map<string, string>();
  return (columns) => {
    const name = columns.join();
    let statement = built.get(name);
    if (statement === undefined) built.set(name, (statement = build(columns)));
    return statement;
  };
}

export function statementsFor(table: string, key: readonly string[]): Statements {
  const byKey = `WHERE ${key.map((column, index) => `${column} = ?${index + 1}`).join(" AND ")}`;

  function insert(columns: readonly string[]): string {
    return `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`;
  }

  function put(columns: readonly string[]): string {
    const others = columns.filter((column) => !key.includes(column));
    const assignments = others.map((column) => `${column} = excluded.${column}`).join();
    const differs = others.map((column) => `${column} IS NOT excluded.${column}`).join(" OR ");
    const action = others.length === 0 ? "NOTHING" : `UPDATE SET ${assignments} WHERE ${differs}`;
    return `${insert(columns)} ON CONFLICT (${key.join()}) DO ${action}`;
  }

  function update(columns: readonly string[]): string {
    const assignments = columns.map((column, index) => `${column} = ?${key.length + index + 1}`);
    return `UPDATE ${table} SET ${assignments.join()} ${byKey}`;
  }

  return {
    byKey,
    insert: builtOnce(insert),

    put: builtOnce(put),
    update: builtOnce(update),
  };
}
