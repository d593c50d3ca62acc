import { expect, test } from "vitest";
import { migrate, readLedger } from "../../src/storage/migrate.ts";
import { openSql } from "../../src/storage/sql.ts";
import { inWorld, withStorage } from "./world.ts";

const first = {
  name: "0001_things",
  sql: "CREATE TABLE things (id TEXT PRIMARY KEY, is_new INTEGER, tags TEXT)",
};
const additive = {
  name: "0002_index",
  sql: "CREATE INDEX things_new ON things (is_new)",
  isAdditive: true,
};
const breaking = { name: "0003_rename", sql: "ALTER TABLE things RENAME TO items" };
const withSql = (body) => withStorage((storage) => body(openSql(storage)));

test("older code opens data with an additive migration, and refuses data with a breaking one", () =>
  withSql((sql) => {
    migrate(sql, [first, additive]);
    migrate(sql, [first]);
    migrate(sql, [first, additive, breaking]);
    expect(() => migrate(sql, [first, additive])).toThrow(
      /newer Sluice \(migration 0003_rename\). Upgrade/,
    );
  }));

test("an edited migration is refused, and one that fails is undone and named", () =>
  withSql((sql) => {
    migrate(sql, [first]);
    expect(() => migrate(sql, [{ ...first, sql: `${first.sql} STRICT` }])).toThrow(
      /0001_things differs/,
    );
    expect(() =>
      migrate(sql, [first, { name: "0002_bad", sql: "DROP TABLE things; SELECT nothing" }]),
    ).toThrow(/0002_bad failed and was undone/);
    expect([readLedger(sql).length, sql.all("SELECT * FROM things")]).toEqual([1, []]);
  }));

test("a reconciler that keeps failing backs off alone, shows as a hold, and recovers", () =>
  inWorld({}, (world) => {
    world.isChecking = false;
    world.peek(
      "CREATE TRIGGER broken BEFORE INSERT ON revisions WHEN NEW.facts LIKE '%one.txt%' BEGIN SELECT RAISE(ABORT, 'disk on fire'); END",
    );
    const [one, two] = ["one", "two"].map((name) => world.start(name));
    two.reaches("merged");
    world.advance(60_000);
    expect(world.call("get_workspace").holds).toMatchObject([
      { kind: "fault", reason: expect.stringContaining("disk on fire") },
    ]);
    expect(one.holds()).toContain("disk on fire");

    world.peek("DROP TRIGGER broken");
    world.bugs.length = 0;
    one.reaches("merged");
    expect(world.call("get_workspace").holds).toEqual([]);
  }));
