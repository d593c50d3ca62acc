import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, globSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { createSandbox, ROOT, type Sandbox } from "../support/sandbox.ts";

// Types are gone when a test runs. So this writes each table's real columns, as a type, beside its
// declaration in a copy of the source, and has the compiler compare the two.

const DECLARATION = /\bconst (\w+) = table<.*?>\(\s*"(\w+)",\s*(\{.*?\}),?\s*\);/gs;
const FAULTS = "test/storage/row-faults.ts";

function columnsOf(database: DatabaseSync, table: string, shape: string) {
  const isListed = (list: string, name: string) =>
    new RegExp(`\\b${list}: \\[[^\\]]*"${name}"`).test(shape);
  const columns = database
    .prepare("SELECT * FROM pragma_table_xinfo(?) WHERE hidden != 1")
    .all(table);
  return Object.fromEntries(
    columns.map(({ name, type, notnull, pk }) => {
      const encoding = ["json", "flags"].find((list) => isListed(list, name)) ?? "plain";
      return [name, { type, isNullable: !notnull && !pk, encoding }];
    }),
  );
}

function appendChecks(file: string, database: DatabaseSync, faults: string): number {
  const text = readFileSync(file, "utf8");
  const declarations = [...text.matchAll(DECLARATION)];
  expect(
    declarations,
    `Every table in ${file} is declared as \`const x = table<…>("x", {…})\``,
  ).toHaveLength(text.match(/(?<!function )\btable[<(]/g)?.length ?? 0);
  for (const [, variable, table, shape] of declarations) {
    const columns = JSON.stringify(columnsOf(database, table, shape));
    const type = `import("${faults}").RowFaults<"${table}", typeof ${variable}, ${columns}>`;
    appendFileSync(file, `\nexport const ${variable}Fits = (faults: ${type}): never => faults;`);
  }
  return declarations.length;
}

/** How the row types in these files of the sandbox differ from the tables that `schema` makes. */
function findFaults(sandbox: Sandbox, pattern: string, schema: string): string[] {
  const inCopy = (path: string) => join(sandbox.root, path);
  for (const path of ["src", "tsconfig.json", FAULTS])
    cpSync(join(ROOT, path), inCopy(path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), inCopy("node_modules"));
  const database = new DatabaseSync(":memory:");
  database.exec(schema);
  const files = globSync(inCopy(pattern)).filter(
    (file) => appendChecks(file, database, inCopy(FAULTS)) > 0,
  );
  database.close();
  expect(files).not.toEqual([]);

  const config = {
    extends: "./tsconfig.json",
    compilerOptions: { noErrorTruncation: true },
    include: files,
  };
  const project = sandbox.write("rows.json", JSON.stringify(config));
  const tsc = spawnSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", project, "--pretty", "false"], {
    encoding: "utf8",
  });
  const errors = tsc.stdout.split("\n").filter((line) => /^\S/.test(line));
  expect(tsc.status === 0, tsc.stderr).toBe(errors.length === 0);
  return errors.flatMap((line) => line.match(/(?<=")\w+\.\w+ [^"]+/g) ?? line).sort();
}

test("every row type says what its table holds after the migrations", () => {
  const migrations = globSync(join(ROOT, "migrations/workspace/*.sql")).sort();
  const schema = migrations.map((file) => readFileSync(file, "utf8")).join("\n");
  expect(findFaults(createSandbox(), "src/workspace/**/*.ts", schema)).toEqual([]);
});

test("each way in which a row type can differ from its table is found", () => {
  const sandbox = createSandbox();
  sandbox.write(
    "wrong.ts",
    `import { table } from "./src/storage/table.ts";
    interface Thing {
      id: number; extra: string; loose: string | null; tight: string; maybe?: string;
      tags: string[]; is_new: boolean; size: string; count: number; kept: { a: 1 } | null;
    }
    const things = table<Thing, "id">("things", { key: ["id"], json: ["kept"], flags: ["count"] });`,
  );
  const schema = `CREATE TABLE things (
    id INTEGER PRIMARY KEY, forgotten TEXT, loose TEXT NOT NULL, tight TEXT, maybe TEXT,
    tags TEXT NOT NULL, is_new INTEGER NOT NULL, size REAL NOT NULL, count INTEGER NOT NULL, kept TEXT
  ) STRICT`;
  expect(findFaults(sandbox, "wrong.ts", schema)).toEqual([
    "things.count is in flags, but is not a boolean in an INTEGER",
    "things.extra has no column",
    "things.forgotten is missing from the row",
    "things.is_new is missing from flags",
    "things.loose may be null in the row, but not in the table",
    "things.maybe is optional, which no column is",
    "things.size does not fit REAL",
    "things.tags is missing from json",
    "things.tight may be null in the table, but not in the row",
  ]);
});
