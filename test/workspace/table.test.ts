import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openSql } from "../../src/storage/sql.ts";
import { table } from "../../src/storage/table.ts";
import { withStorage } from "./world.ts";

const SHAPE = { key: ["id", "part"], flags: ["is_new"], json: ["tags"] };
const COLUMNS = "id TEXT, part INTEGER, is_new INTEGER, tags TEXT, PRIMARY KEY (id, part)";

const key = fc.record({ id: fc.constantFrom("a", "b"), part: fc.constantFrom(1, 2) });
const tags = fc.constantFrom(null, ["x"], { kept: 1, dropped: undefined });
const row = fc
  .tuple(key, fc.boolean(), tags)
  .map(([of, is_new, tags]) => ({ ...of, is_new, tags }));
const step = fc.oneof(
  key.map(({ id, part }) => ["get", id, part]),
  fc.constant(["list", "WHERE is_new ORDER BY id, part"]),
  fc.constant(["pick", "tags", "ORDER BY id, part LIMIT 1"]),
  fc.tuple(fc.constantFrom("insert", "put"), row),
  fc.tuple(
    fc.constant("update"),
    key,
    fc.record({ is_new: fc.boolean(), tags }, { requiredKeys: [] }),
  ),
  fc.tuple(fc.constant("delete"), key),
  fc.constant(["remove", "WHERE NOT is_new"]),
  fc.constant(["run", "UPDATE things SET is_new = NOT is_new"]),
);
const transactions = fc.array(fc.record({ steps: fc.array(step), isUndone: fc.boolean() }));

/** What each step gave, or that it threw, which undoes its transaction. */
function play(sql, shape, all) {
  sql.run(`DROP TABLE IF EXISTS things; CREATE TABLE things (${COLUMNS})`);
  sql.cache.clear();
  const things = table("things", shape);
  const seen = [];
  for (const { steps, isUndone } of all) {
    try {
      sql.transaction(() => {
        for (const [method, ...values] of steps) seen.push(things[method]({ sql }, ...values));
        if (isUndone) throw new Error("undo");
      });
    } catch {
      seen.push("undone");
    }
  }
  return [...seen, things.list({ sql }, "ORDER BY id, part")];
}

test("a cached table gives what SQLite would, whatever is written or rolled back", () =>
  withStorage((storage) => {
    const sql = openSql(storage);
    const property = fc.property(transactions, (all) => {
      expect(play(sql, { ...SHAPE, isCached: true }, all)).toStrictEqual(play(sql, SHAPE, all));
    });
    return fc.assert(property, { seed: 1, numRuns: 300 });
  }));
