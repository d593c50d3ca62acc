import assert from "node:assert/strict";
import { WORKSPACE_MIGRATIONS } from "../../migrations/index.ts";
import { OPERATIONS } from "../../src/contract/index.ts";
import { SYNC_WITH_DOORBELL_MS } from "../../src/contract/limits.ts";
import { Refusal } from "../../src/contract/refusal.ts";
import { migrate } from "../../src/storage/migrate.ts";
import { openSql } from "../../src/storage/sql.ts";
import { openWorkspace } from "../../src/workspace/index.ts";
import { AGENTS } from "../workspace/agents.ts";
import { checkInvariants, checkSwap } from "./invariants.ts";
import { createMachine } from "./machine.ts";
import { createRandom, quickHash } from "./random.ts";
import { createRemote } from "./remote.ts";
import { watchWording } from "./wording.ts";

export const START = Date.parse("2026-06-01T12:00:00Z");
const OUTPUTS = new Map(OPERATIONS.map(({ name, output }) => [name, output]));

/** Counts rows as the platform bills them. */
function metered(storage, meter) {
  const exec = (query, ...values) => {
    const cursor = storage.sql.exec(query, ...values);
    const rows = cursor.toArray();
    meter.read += cursor.rowsRead;
    meter.written += cursor.rowsWritten;
    if (cursor.rowsWritten > 0) meter.writes?.push(query);
    return { toArray: () => rows, [Symbol.iterator]: () => rows.values() };
  };
  return {
    transactionSync: (body) => storage.transactionSync(body),
    sql: { exec, databaseSize: 0 },
  };
}

/** Until a new schema is committed, each rollback has SQLite parse it, and every query, again. */
export async function commitSchema(storage) {
  migrate(openSql(storage), WORKSPACE_MIGRATIONS);
  await storage.sync();
}

export function createWorld(storage, { seed = 1, agents = {}, checksReplies = true } = {}) {
  const random = createRandom(seed);
  const meter = { read: 0, written: 0, writes: null };
  const transcripts = new Map();
  const world = {
    now: START,
    random,
    meter,
    bugs: [],
    /** Every launch so far, with its brief and prompt. */
    turns: [],
    machines: [],
    agents: { ...AGENTS, ...agents },
    /** What other workspaces answer. */
    peers: { list_peers: () => [], message_peer: () => "no_workspace" },
    isChecking: true,
    peek: (query, ...values) => storage.sql.exec(query, ...values).toArray(),
  };
  world.remote = createRemote(() => world.now);
  world.wording = watchWording(world);
  world.ports = {
    workspace: "test",
    build: "1",
    now: () => world.now,
    random: (length) => random.text(length),
    sha256: (text) => quickHash(text, 64),
    derive: (label) => quickHash(label, 64),
    hasViewers: () => false,
    reportBug: (error) => world.bugs.push(error),
  };
  world.context = {
    remote: world.remote,
    now: () => world.now,
    candidates: new Map(),
    fenced: new Set(),
    onSwap: (...swap) => checkSwap(world, ...swap),
  };

  world.restartServer = () => {
    world.sql = openSql(metered(storage, meter));
    migrate(world.sql, WORKSPACE_MIGRATIONS);
    world.core = openWorkspace(world.sql, world.ports);
  };

  world.drain = () => {
    world.core.drain();
    const { rings, topics } = world.core.takeSignals();
    world.topics = topics;
    for (const machine of world.machines) if (rings.has(machine.id)) machine.isDirty = true;
    if (!world.isChecking) return;
    checkInvariants(world);
    world.afterEachCall?.();
  };

  function runErrand(errand) {
    if (errand.kind in world.peers) return world.peers[errand.kind](errand);
    const items = transcripts.get(errand.session) ?? new Map();
    transcripts.set(errand.session, items);
    if (errand.kind === "read_transcript")
      return [...items.values()].filter(({ id }) => id >= errand.from && id <= errand.to);
    if (errand.kind === "erase_transcript") items.clear();
    for (const item of errand.items ?? []) items.set(item.id, item);
    return null;
  }

  /** Gives `{ result }` or `{ error }`. */
  world.try = (operation, input = {}, token = world.owner, idempotencyKey) => {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    const envelope = {
      operation,
      input: json,
      token,
      idempotencyKey,
      requestId: random.text(8),
      origin: "http://sluice.test",
    };
    if (world.isChecking || checksReplies) world.wording.noteInput(input);
    let reply = world.core.dispatch(envelope);
    if ("errand" in reply)
      reply = world.core.dispatch(envelope, { reply: runErrand(reply.errand) });
    world.drain();
    if (!reply.ok) {
      if (world.isChecking || checksReplies) world.wording.checkRefusal(reply.error, token);
      return { error: reply.error };
    }
    const result = JSON.parse(reply.json);
    if (checksReplies) OUTPUTS.get(operation).parse(result);
    if (world.isChecking && operation !== "sync_machine") world.wording.checkResult(result);
    return { result };
  };

  world.call = (...call) => {
    const { result, error } = world.try(...call);
    if (error) throw Refusal.from(error);
    return result;
  };

  /** The refusal that a call must meet. */
  world.refusal = (...call) => {
    const { error } = world.try(...call);
    assert(error, `${call[0]} was not refused.`);
    return error;
  };

  world.recordWrites = (body) => {
    const writes = (meter.writes = []);
    body();
    meter.writes = null;
    return writes;
  };

  Object.assign(world, clockOf(world), verbsOf(world));
  world.restartServer();
  world.owner = world.core.mintOwnerToken();
  return world;
}

function clockOf(world) {
  const awake = () => world.machines.filter(({ isAsleep }) => !isAsleep);

  /** Lets the machines work, with no time passing, until `isDone` or nothing is left to do. */
  function settle(isDone = () => false) {
    for (let rounds = 0; rounds < 5_000; rounds++) {
      let hasMoved = false;
      for (const machine of awake()) {
        if (isDone()) return true;
        if (machine.isDirty || world.now >= machine.syncedAt + SYNC_WITH_DOORBELL_MS) {
          machine.sync();
          hasMoved = true;
        }
        if (isDone()) return true;
        hasMoved = machine.work() || hasMoved;
      }
      if (world.core.nextDueAt() <= world.now) world.drain();
      else if (!hasMoved) return isDone();
    }
    throw new Error("The world never came to rest.");
  }

  /** Lets time pass, with every alarm and sync on time. */
  function advance(ms, isDone) {
    const end = world.now + ms;
    while (!settle(isDone) && world.now < end) {
      const syncs = awake().map(({ syncedAt }) => syncedAt + SYNC_WITH_DOORBELL_MS);
      const isWatching = awake().some(({ held }) =>
        held.some(({ spec }) => ["watch", "tracker"].includes(spec.kind)),
      );
      const isChecking = awake().some(({ held }) => held.some(({ spec }) => spec.kind === "check"));
      world.now = Math.min(
        end,
        world.core.nextDueAt() ?? end,
        isWatching ? world.now + 15_000 : end,
        isChecking && world.remote.checkMs > 0 ? world.now + world.remote.checkMs / 50 : end,
        ...syncs,
      );
    }
  }

  function runUntil(isDone, ms = 3_600_000) {
    advance(ms, isDone);
    if (isDone()) return;
    const tasks = world
      .call("list_tasks")
      .tasks.map(({ name, state, holds }) => ({ name, state, holds }));
    throw new Error(`It never happened: ${isDone}\n${JSON.stringify(tasks, null, 2)}`);
  }

  /** Time passes while the server is down: no alarm fires and no machine is heard. */
  function downtime(ms) {
    world.now += ms;
    world.restartServer();
    world.drain();
  }
  return { settle, advance, runUntil, downtime };
}

function verbsOf(world) {
  function handleOf(reference) {
    const { id, name, session } = world.call("get_task", { task: reference }).task;
    const get = () => world.call("get_task", { task: id }).task;
    return {
      id,
      name,
      session,
      get,
      state: () => world.peek("SELECT state FROM tasks WHERE id = ?", id)[0].state,
      /** Its holds, as one text. */
      holds: () =>
        get()
          .holds.map(({ reason }) => reason)
          .join("\n"),
      gate: (gate) => get().gates.find((each) => each.gate === gate),
      asks: () => world.call("list_asks").asks.filter(({ task }) => task === id),
      turns: (role = "worker") =>
        world.turns.filter((turn) => turn.name === name && turn.role === role),
      reaches(state, ms) {
        world.runUntil(() => this.state() === state, ms);
        return this;
      },
    };
  }

  return {
    task: handleOf,
    linkMachine(name, options) {
      const machine = createMachine(world, name, options);
      world.machines.push(machine);
      world[name] = machine;
      machine.sync();
      return machine;
    },
    addProject(policy = {}) {
      const defaults = {
        name: "shop",
        repo: "https://forge.test/acme/shop.git",
        check: "npm test",
        review: false,
        merge: "auto",
      };
      const { project } = world.call("add_project", { ...defaults, ...policy });
      world.settle();
      return project;
    },
    /** Starts a task in `shop`, on one of the scripted agents. */
    start(name, input = {}) {
      return handleOf(
        world.call("start_task", { project: "shop", prompt: `Do ${name}`, name, ...input }).task.id,
      );
    },
    events: (type) => world.call("list_events", { type, limit: 200 }).events,
    answer: (ask, answer, text) => world.call("answer_ask", { ask: ask.id, answer, text }),
    tokenFor: (role) => world.call("create_token", { name: role, role }).token,
  };
}
