import { expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

// Rows are counted as the platform bills them, so these budgets are exact and never flaky.

/** Copies a task, with its session, until the workspace has `total` tasks. */
function multiply(world, name, total) {
  const [{ count }] = world.peek("SELECT max(seq) AS count FROM tasks");
  const [{ id, session, state }] = world.peek(
    "SELECT id, session, state FROM tasks WHERE name = ?",
    name,
  );
  const copy = (table, key, replacements) => {
    const columns = Object.keys(world.peek(`SELECT * FROM ${table} LIMIT 1`)[0]).map(
      (column) => replacements[column] ?? `original.${column}`,
    );
    const numbers = `WITH RECURSIVE numbers(n) AS (SELECT ${count + 1} UNION ALL SELECT n + 1 FROM numbers WHERE n < ${total})`;
    world.peek(
      `${numbers} INSERT INTO ${table} SELECT ${columns.join()} FROM numbers, ${table} original WHERE original.id = ?`,
      key,
    );
  };
  const [task, worker] = ["t", "c"].map((letter) => `printf('${letter}%011d', n)`);
  const place = state === "queued" ? "original.place - original.seq + n" : "-n";
  copy("tasks", id, {
    seq: "n",
    id: task,
    name: "'copy ' || n",
    place,
    session: worker,
    first_session: worker,
  });
  copy("sessions", session, { id: worker, task });
  world.peek(
    "UPDATE counters SET value = value + ? WHERE name = ?",
    total - count,
    `tasks:${state}`,
  );
}

function rowsRead(world) {
  const calls = {
    start_task: () =>
      world.call("start_task", { project: "shop", prompt: "One more", machine: "mac" }),
    get_task: () => world.call("get_task", { task: "copy 900" }),
    list_tasks: () => world.call("list_tasks"),
    list_queued: () => world.call("list_tasks", { state: "queued" }),
    list_open_in_project: () => world.call("list_tasks", { state: "open", project: "shop" }),
    get_workspace: () => world.call("get_workspace"),
    sync_machine: () => world.laptop.sync(),
    whole_task: () => world.start(`merges ${world.random.text(4)}`).reaches("merged"),
  };
  return Object.entries(calls).map(([name, call]) => {
    // A restart empties the caches, so that every row is really read.
    world.downtime(0);
    const before = world.meter.read;
    call();
    return [name, world.meter.read - before];
  });
}

test.each(["queued", "merged"])(
  "calls read no more rows among 100,000 %s tasks than among 1,000",
  async (state) => {
    const counts = [];
    for (const total of [1_000, 100_000]) {
      await inWorld({ isTooLargeToCheck: true }, (world) => {
        world.start("merged").reaches("merged");
        world.start("queued", { machine: "mac" });
        world.advance(MINUTE_MS);
        multiply(world, state, total);
        counts.push(rowsRead(world));
      });
    }
    const [few, many] = counts;
    for (const [index, [name, rows]] of many.entries())
      expect(rows, name).toBeLessThanOrEqual(few[index][1] * 1.1 + 5);
  },
);

/** Rows written, with one more for each move of the alarm, and requests: calls and alarms. */
function measure(world, body) {
  const figures = { rows: -world.meter.written, requests: 0 };
  let armedAt = world.core.nextDueAt();
  world.afterEachCall = () => {
    figures.requests++;
    figures.rows += Number(world.core.nextDueAt() !== armedAt);
    armedAt = world.core.nextDueAt();
    // The object may hibernate between any two calls, so what waking costs is counted too.
    world.restartServer();
  };
  body();
  world.afterEachCall = undefined;
  figures.rows += world.meter.written;
  return figures;
}

test("a day at rest with one machine stays within 2,000 requests and 5,000 rows written", () =>
  inWorld({}, (world) => {
    world.start("one").reaches("merged");
    world.advance(MINUTE_MS);
    const { rows, requests } = measure(world, () => world.advance(DAY_MS));
    expect(requests).toBeLessThanOrEqual(2_000);
    expect(rows).toBeLessThanOrEqual(5_000);
  }));

test("one merged task with a review stays within 300 rows written", () => {
  function talker(turn) {
    turn.say("I looked, and made the change.");
    return world.agents.good(turn);
  }
  let world;
  return inWorld({ agents: { talker }, project: { review: true } }, (made) => {
    world = made;
    const { rows } = measure(world, () => {
      const input = { project: "shop", prompt: "Fix the cart", model: "talker" };
      const { task } = world.call("start_task", input, world.owner, "a-key");
      world.advance(MINUTE_MS - 1);
      expect(world.peek("SELECT state FROM tasks WHERE id = ?", task.id)).toEqual([
        { state: "merged" },
      ]);
    });
    expect(rows).toBeLessThanOrEqual(300);
  });
});
