import { expect, test } from "vitest";
import { HOUR_MS } from "../../src/contract/limits.ts";
import { openSql } from "../../src/storage/sql.ts";
import { replaceTables } from "../../src/storage/snapshot.ts";
import { WORKSPACE_MIGRATIONS } from "../../migrations/index.ts";
import { AGENTS } from "./agents.ts";
import released from "./fixtures/format-14-1-1.json";
import { createWorld, inWorld, withStorage } from "./world.ts";

const names = (rows) => rows.map(({ name }) => name);

function pagesOf(world, operation, input) {
  const pages = [world.call(operation, input)];
  while (pages.at(-1).next_cursor !== null)
    pages.push(world.call(operation, { ...input, cursor: pages.at(-1).next_cursor }));
  return pages;
}

function chat(world, name) {
  world.call("start_session", { project: "shop", name, prompt: `A zebra called ${name}` });
  world.settle();
}

test("a search goes on from its cursor, across what is indexed and what is not yet", () =>
  inWorld({}, (world) => {
    for (const name of ["a", "b", "c"]) chat(world, name);
    world.advance(HOUR_MS);
    chat(world, "d");
    for (const query of ["zebra", "ze"]) {
      const pages = pagesOf(world, "search_conversations", { query, limit: 2 });
      expect(pages.map(({ hits }) => hits.map((hit) => hit.session_name))).toEqual([
        ["d", "c"],
        ["b", "a"],
      ]);
    }
    expect(world.refusal("search_conversations", { query: "zebra", cursor: "x" }).code).toBe(
      "invalid_input",
    );
  }));

test("chats are listed by their last activity, the archived ones apart", () =>
  inWorld({}, (world) => {
    world.call("create_lead", { kind: "docs", model: "good" });
    world.start("cart");
    for (const name of ["a", "b", "c", "old"]) chat(world, name);
    world.call("archive", { session: "old" });
    world.advance(1_000);
    world.call("send", { session: "a", message: "More" });
    world.settle();

    const [first, ...others] = pagesOf(world, "list_chats", { limit: 1 }).flatMap(({ chats }) =>
      names(chats),
    );
    expect([first, others.length, new Set(others)]).toEqual(["a", 2, new Set(["b", "c"])]);
    expect(names(world.call("list_chats", { archived: true }).chats)).toEqual(["old"]);
  }));

test("memories and proposals name their scope", () =>
  inWorld({}, (world) => {
    const task = world.start("cart", { model: "slow" });
    world.settle();
    const entry = { generation: 0, key: "tax", title: "Tax", body: "It is 25%" };
    const { scopes } = world.call("list_memory_scopes");
    for (const { id } of scopes) world.call("save_memory", { ...entry, scope_id: id });
    task.turns()[0].call("save_memory", { ...entry, key: "vat", scope_id: scopes[1].id });

    const scopeNames = (rows) => rows.map(({ scope_name }) => scope_name).sort();
    expect(scopeNames(world.call("search_memories", { query: "25%" }).items)).toEqual([
      "Workspace",
      "cart",
      "shop",
    ]);
    expect(scopeNames(world.call("list_memories", { scope_id: "workspace" }).items)).toEqual([
      "Workspace",
    ]);
    expect(scopeNames(world.call("list_memory_proposals").proposals)).toEqual(["shop"]);
  }));

test("the list of tokens says which is the first, and which would sign the caller out", () =>
  inWorld({}, (world) => {
    const marked = (mark, token) =>
      world.call("list_tokens", {}, token).tokens.filter((each) => each[mark]);
    const [first] = marked("is_first");
    const second = world.call("create_token", { name: "owner", role: "owner" });
    const browser = world.call("sign_in", {}, world.call("create_sign_in_link").code).token;
    expect(marked("is_first", second.token)).toMatchObject([{ id: first.id, is_yours: false }]);
    expect(names(marked("is_yours", browser)).sort()).toEqual(["owner", "owner (browser)"]);

    world.call("revoke_token", { token: first.id });
    expect(marked("is_first", second.token)).toEqual([]);
    world.owner = world.core.mintOwnerToken();
    expect(marked("is_first")).toMatchObject([{ is_yours: true }]);
  }));

test("the first token of a workspace that an earlier release stored is known", () =>
  withStorage((storage) => {
    const world = createWorld(storage, { seed: 2 });
    const sql = openSql(storage);
    const { ledger, pages } = released.workspace;
    sql.transaction(() => replaceTables(sql, WORKSPACE_MIGRATIONS, ledger, pages));
    Object.assign(world, { now: released.now, owner: released.owner });
    world.restartServer();
    const { tokens } = world.call("list_tokens");
    expect(tokens.filter(({ is_first }) => is_first)).toMatchObject([{ is_yours: true }]);
  }));

test("a note lists the tasks that it names, and reads no others", () =>
  inWorld({}, (world) => {
    const add = (name) => world.start(name, { machine: "mac" });
    const [, totals, tax, refunds] = ["cart", "cart totals", "Fix tax (EU)", "refunds"].map(add);
    world.call("note", {
      text: `Held "cart totals" for Fix tax (EU), and ${refunds.id}. Not cart-2 or carts; cart totals.`,
    });
    const read = () => {
      const before = world.meter.read;
      const [{ tasks }] = world.call("list_notes", { limit: 1 }).notes;
      return { tasks, rows: world.meter.read - before };
    };
    const few = read();
    expect(few.tasks).toEqual([totals, tax, refunds].map(({ id, name }) => ({ id, name })));

    for (let count = 0; count < 100; count++) add(`cart ${count}`);
    expect(read().tasks).toEqual(few.tasks);
    expect(read().rows).toBeLessThan(few.rows + 30);
  }));

test("today's figures and its budget follow a change of time zone", () =>
  inWorld({ agents: { costly: (turn) => ({ ...AGENTS.sloppy(turn), cost: 1.5 }) } }, (world) => {
    world.start("cart", { model: "costly" }).reaches("merged");
    world.call("update_settings", { day_budget_usd: 3 });
    const nothing = { merges: 0, cost_usd: 0, gate_failures: 0 };
    for (const [time_zone, day] of [
      ["Pacific/Kiritimati", "2026-06-02"],
      ["America/Lima", "2026-06-01"],
    ]) {
      world.call("update_settings", { time_zone });
      expect(world.call("get_statistics", { days: 2 }).days).toMatchObject([
        nothing,
        { day, merges: 1, cost_usd: 3, gate_failures: 1 },
      ]);
      expect(world.call("get_workspace").holds).toMatchObject([{ kind: "budget" }]);
      expect(world.call("get_metrics").text).toContain("sluice_merges_total 1\n");
    }
  }));
