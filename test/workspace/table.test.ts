import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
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

const THING = { id: "a", part: 1, is_new: true, tags: { colors: ["red"] } };

/** Two cached tables with a row each. */
function withTables(story) {
  return withStorage((storage) => {
    const db = { sql: openSql(storage) };
    const [things, others] = ["things", "others"].map((name) => {
      db.sql.run(`DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${COLUMNS})`);
      const made = table(name, { ...SHAPE, isCached: true });
      made.insert(db, THING);
      return made;
    });
    function refuseAfter(work) {
      const refuse = () => {
        work();
        throw new Error("refused");
      };
      expect(() => db.sql.transaction(refuse)).toThrow("refused");
    }
    story({ db, things, others, refuseAfter });
  });
}

test("a cached row cannot be changed, however it was got, and what was passed in still can", () =>
  withTables(({ db, things }) => {
    const given = { ...THING, part: 2, tags: { colors: ["blue"] } };
    const rows = [things.put(db, given), things.update(db, THING, { tags: given.tags })];
    db.sql.cache.clear();
    for (const row of [...rows, things.get(db, "a", 1), ...things.list(db, "")]) {
      expect(() => (row.is_new = false)).toThrow(TypeError);
      expect(() => row.tags.colors.push("green")).toThrow(TypeError);
    }
    given.tags.colors.push("green");
    expect(things.get(db, "a", 2).tags).toEqual({ colors: ["blue"] });
  }));

test("a refusal makes the cache forget only the tables that it wrote", () =>
  withTables(({ db, things, others, refuseAfter }) => {
    const queries = vi.spyOn(db.sql, "all");
    refuseAfter(() => things.get(db, "a", 1));
    expect(things.get(db, "a", 1)).toEqual(THING);
    expect(queries).not.toHaveBeenCalled();

    refuseAfter(() => things.update(db, THING, { is_new: false }));
    queries.mockClear();
    expect([things.get(db, "a", 1), others.get(db, "a", 1)]).toEqual([THING, THING]);
    expect(queries).toHaveBeenCalledTimes(1);
  }));

test("what was read after the cache was emptied goes with the rollback too", () =>
  withTables(({ db, things, refuseAfter }) => {
    refuseAfter(() => {
      things.update(db, THING, { is_new: false });
      db.sql.cache.clear();
      things.get(db, "a", 1);
    });
    expect(things.get(db, "a", 1)).toEqual(THING);
  }));
