import { expect, test } from "vitest";
import {
  DIRECTORY_MIGRATIONS,
  TRANSCRIPT_MIGRATIONS,
  WORKSPACE_MIGRATIONS,
} from "../../migrations/index.ts";
import { migrate, readLedger } from "../../src/storage/migrate.ts";
import { dumpTables, replaceTables } from "../../src/storage/snapshot.ts";
import { openSql } from "../../src/storage/sql.ts";
import { readItems, writeItems } from "../../src/transcript/index.ts";
import { POPULATED, populate } from "./populated.ts";
import { createWorld, inWorld, withStorage } from "./world.ts";

// A fixture is written once, when its format is new, and is never changed after a release.
const FIXTURES = import.meta.glob("./fixtures/*.json", { eager: true, import: "default" });

const MIGRATIONS = {
  workspace: WORKSPACE_MIGRATIONS,
  transcript: TRANSCRIPT_MIGRATIONS,
  directory: DIRECTORY_MIGRATIONS,
};
const FORMAT = Object.values(MIGRATIONS)
  .map((each) => each.length)
  .join("-");

const ITEMS = [
  { id: 2, launch: "a", kind: "assistant", at: 1, text: "修复 🔥" },
  { id: 3, launch: "a", kind: "tool", at: 2, text: "ls", tool: "Bash", call: "1" },
];

const QUESTIONS = [
  ["list_tasks", {}],
  ["get_task_details", { task: "merged" }],
  ["get_task_details", { task: "asked" }],
  ["list_items", { task: "worker" }],
  ["get_handoff", { task: "handoff" }],
  ["get_plan", { task: "planner" }],
  ["list_cards", { project: "other" }],
  ["list_progress_bars", { session: "theirs" }],
  ["search_memories", { query: "25%" }],
  ["search_conversations", { query: "tax table" }],
  ...[
    "list_projects",
    "list_machines",
    "list_asks",
    "list_landings",
    "list_leads",
    "list_notes",
    "list_schedules",
    "list_bookmarks",
    "list_alert_channels",
    "list_tokens",
    "recipes",
    "get_workspace",
  ].map((name) => [name, {}]),
];

const snapshot = (sql) => ({ ledger: readLedger(sql), pages: [...dumpTables(sql, [])] });

function load(storage, object, { ledger, pages }) {
  const sql = openSql(storage);
  sql.transaction(() => replaceTables(sql, MIGRATIONS[object], ledger, pages));
  return sql;
}

/** Sentences for people may be reworded. Everything else that a release answered must stay. */
function withoutWording(answer) {
  return JSON.parse(JSON.stringify(answer, (key, value) => (key === "holds" ? undefined : value)));
}

/** No fixture's project chose this setting, so each follows its default, which is now on. */
function withNewDefaults(answer) {
  return JSON.parse(JSON.stringify(answer), (key, value) => (key === "rerun_flaky" ? true : value));
}

/** A gate that was added since is no loss. */
function withGatesOf(released, answer) {
  const isKnown = ({ gate }) => JSON.stringify(released).includes(`"gate":"${gate}"`);
  return JSON.parse(JSON.stringify(answer), (key, value) =>
    key === "gates" ? value.filter(isKnown) : value,
  );
}

/** Nor is a paragraph that was added to an open ask. */
function withParagraphsOf(released, answer) {
  const asks = answer.asks?.map((ask) => {
    const before = released.asks.find(({ id }) => id === ask.id)?.detail.split("\n\n") ?? [];
    return {
      ...ask,
      detail: ask.detail
        .split("\n\n")
        .filter((each) => before.includes(each))
        .join("\n\n"),
    };
  });
  return { ...answer, asks };
}

async function record() {
  const fixture = {};
  await inWorld(POPULATED, (world) => {
    populate(world);
    const answers = QUESTIONS.map(([name, input]) => ({
      name,
      input,
      answer: withoutWording(world.call(name, input)),
    }));
    Object.assign(fixture, {
      now: world.now,
      owner: world.owner,
      answers,
      workspace: snapshot(world.sql),
    });
  });
  const fill = {
    transcript: (sql) => writeItems(sql, ITEMS),
    directory: (sql) => sql.run("INSERT INTO workspaces VALUES ('test', 1, 1)"),
  };
  for (const [object, write] of Object.entries(fill)) {
    fixture[object] = await withStorage((storage) => {
      const sql = openSql(storage);
      migrate(sql, MIGRATIONS[object]);
      write(sql);
      return snapshot(sql);
    });
  }
  return `${JSON.stringify(fixture)}\n`;
}

test("today's format has a fixture", async () => {
  const path = `./fixtures/format-${FORMAT}.json`;
  // Outside CI this writes the missing file. In CI it fails.
  if (!(path in FIXTURES)) await expect(await record()).toMatchFileSnapshot(path);
  else expect(FIXTURES[path].workspace.ledger).toHaveLength(WORKSPACE_MIGRATIONS.length);
});

test.each(Object.entries(FIXTURES))("%s opens whole, and takes new work", async (_, fixture) => {
  await withStorage((storage) => {
    const world = createWorld(storage, { seed: 2 });
    load(storage, "workspace", fixture.workspace);
    Object.assign(world, { now: fixture.now, owner: fixture.owner });
    world.restartServer();
    world.core.transact(null, (tx) => tx.touch("restored"));
    world.drain();
    for (const { name, input, answer } of fixture.answers)
      expect(
        withParagraphsOf(answer, withGatesOf(answer, world.call(name, input))),
        name,
      ).toMatchObject(withNewDefaults(answer));

    const mini = world.linkMachine("mini");
    expect(world.start("later", { machine: mini.name }).get()).toMatchObject({
      state: "working",
      machine: "mini",
    });
  });
  await withStorage((storage) =>
    expect(readItems(load(storage, "transcript", fixture.transcript), 1, 9)).toEqual(ITEMS),
  );
  await withStorage((storage) => {
    expect(
      load(storage, "directory", fixture.directory).all("SELECT name FROM workspaces"),
    ).toEqual([{ name: "test" }]);
  });
});

test("what the release kept in a task's options and evidence still has its effect", () =>
  withStorage((storage) => {
    const { workspace, now, owner } = FIXTURES["./fixtures/format-11-1-1.json"];
    const world = createWorld(storage, { seed: 2 });
    const sql = openSql(storage);
    const released = WORKSPACE_MIGRATIONS.slice(0, 11);
    sql.transaction(() => replaceTables(sql, released, workspace.ledger, workspace.pages));
    const options = {
      scope_changes: ["Also tax", "And VAT"],
      is_disarmed: true,
      extra_budget_usd: 3,
      model: "good",
    };
    sql.run("UPDATE tasks SET options = ? WHERE name = 'asked'", JSON.stringify(options));
    sql.run("UPDATE tasks SET leftover = 'Its worktree is kept.' WHERE name = 'merged'");
    const check = { recipe: "r", reason: "It failed.", log: "FAIL tax", signature: "tax" };
    sql.run("UPDATE evidence SET found = ?", JSON.stringify({ check, is_inherited: true }));
    sql.run(`UPDATE asks SET kind = 'decision', key = 'tier:shop:1', task = NULL, sha = NULL,
      subject = (SELECT id FROM projects WHERE name = 'shop') WHERE id = 'k18cq063bja3'`);
    Object.assign(world, { now, owner });
    world.restartServer();

    expect(world.call("get_task_details", { task: "asked" })).toMatchObject({
      scope_changes: options.scope_changes,
      model: "good",
      revisions: [{ check_log: "FAIL tax" }],
    });
    expect(world.task("merged").holds()).toBe("Its worktree is kept.");
    world.call("start_night", { until: "07:00", include_waiting: true });
    expect(["asked", "worker"].map((name) => world.task(name).get().armed)).toEqual([false, true]);
    expect(world.peek("SELECT spent_usd FROM budget_renewals")).toEqual([{ spent_usd: 3 }]);
    expect(world.peek("SELECT is_inherited FROM ci_retries")).toEqual([{ is_inherited: 1 }]);
    expect(world.answer({ id: "k18cq063bja3" }, "approve").ask.kind).toBe("decision");
    expect(world.call("get_project", { project: "shop" }).project.tier).toBe("fast");
  }));

test("a revert that an earlier format holds is known to the task that it undoes", () =>
  withStorage((storage) => {
    const { workspace, now, owner } = FIXTURES["./fixtures/format-14-1-1.json"];
    const world = createWorld(storage, { seed: 2 });
    const sql = openSql(storage);
    const earlier = WORKSPACE_MIGRATIONS.slice(0, 14);
    sql.transaction(() => replaceTables(sql, earlier, workspace.ledger, workspace.pages));
    sql.run(`UPDATE tasks SET request = json_set(request, '$.description',
      'This reverts ' || (SELECT merged_sha FROM tasks WHERE name = 'merged') || '.')
      WHERE name = 'asked'`);
    Object.assign(world, { now, owner });
    world.restartServer();
    expect(world.task("merged").get().reverted_by).toMatchObject({ name: "asked" });
  }));
