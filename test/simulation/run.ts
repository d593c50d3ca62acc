import assert from "node:assert/strict";
import { HOUR_MS, LEASE_MS, MINUTE_MS, SECOND_MS } from "../../src/contract/limits.ts";
import { actionsOf } from "./actions.ts";
import { erraticAgents } from "./agents.ts";
import { batchActionsOf, checkLanes } from "./batches.ts";
import { watchBounds } from "./bounds.ts";
import { faultsOf } from "./faults.ts";
import { checkNothingIsOwed, checkOutcomes } from "./invariants.ts";
import { meddlerOf } from "./meddling.ts";
import { checkNoTaskWaitsOnNothing } from "./waits.ts";
import { commitSchema, createWorld } from "./world.ts";

/** Most runs are short, which finds a fault soonest. Every tenth is long and crowded. */
const sizeOf = (seed) => (seed % 10 === 0 ? { steps: 150, tasks: 6 } : { steps: 60, tasks: 3 });

function setUp(storage, seed) {
  const world = createWorld(storage, { seed, checksReplies: false });
  const { random } = world;
  world.isStormy = true;
  world.agents = erraticAgents(world);
  const profiles = {
    main: { fallback: random.chance(0.5) ? "spare" : null, steers: random.chance(0.5) },
  };
  for (const name of ["laptop", "box"].slice(0, 1 + Number(random.chance(0.7)))) {
    world.linkMachine(name, { slots: 1 + random.below(3), profiles });
  }

  const hasForge = random.chance(0.4);
  const forge = {
    forge: { kind: "github" },
    required_checks: ["test"],
    ci_on_landing_branch: random.chance(0.3),
  };
  world.addProject({
    review: random.chance(0.4),
    merge: random.chance(0.75) ? "auto" : "manual",
    max_candidates: seed % 4 === 1 || seed % 50 === 30 ? 4 : null,
    move_after_minutes: seed % 4 === 0 ? 3 : null,
    ...(hasForge && forge),
    ...(hasForge && random.chance(0.4) && { check: null }),
  });
  if (random.chance(0.3)) world.call("update_settings", { max_running_tasks: 1 + random.below(3) });
  if (random.chance(0.2)) world.call("create_lead", { kind: "tech", model: "lead" });
  return world;
}

/** The faults stop, and the owner lifts what they had put in the way. */
function calm(world, faults) {
  world.isStormy = false;
  faults.stop();
  for (const operation of ["resume_workspace", "end_night"]) world.call(operation);
  const isAllEnded = () =>
    world.peek("SELECT 1 FROM tasks WHERE ended_at IS NULL LIMIT 1").length === 0;
  world.advance(LEASE_MS + 3 * MINUTE_MS, isAllEnded);

  // The longest waits are a pause of an hour, and the ladder after a limit.
  const isWaitingOnTime = () =>
    world.peek(
      "SELECT 1 FROM timers WHERE kind IN ('task', 'session', 'landing', 'bounds_changed', 'accounts_changed', 'jobs') AND due_at < ? LIMIT 1",
      world.now + 6 * HOUR_MS,
    ).length > 0;
  for (let rounds = 0; rounds < 6 && !isAllEnded() && isWaitingOnTime(); rounds++) {
    world.now += HOUR_MS;
    world.advance(MINUTE_MS, isAllEnded);
  }
  world.advance(20 * SECOND_MS);
}

/** With the world at rest, these could only mean that something was forgotten. */
const NEVER_AT_REST = [
  "queue",
  "slot",
  "train",
  "retry",
  "infrastructure",
  "verifying",
  "moving",
  "rebase",
  "merging",
  "fault",
];

function checkProgress(world) {
  if (world.peek("SELECT 1 FROM jobs WHERE kind != 'watch' LIMIT 1").length > 0)
    world.advance(6 * MINUTE_MS);
  checkOutcomes(world);
  checkNoTaskWaitsOnNothing(world);
  const isBusy = world.peek("SELECT 1 FROM jobs WHERE kind = 'launch' LIMIT 1").length > 0;
  for (const { name, holds } of world.call("list_tasks", { state: "open" }).tasks) {
    const stuck = holds.filter(({ kind }) => NEVER_AT_REST.includes(kind));
    if (!isBusy && stuck.length === holds.length)
      assert.fail(`${name} is stuck: ${JSON.stringify(stuck)}`);
  }
  checkNothingIsOwed(world);
}

/** One seed is one whole run: a storm of work and faults, then a calm in which it must all settle. */
function simulate(storage, seed) {
  const world = setUp(storage, seed);
  const faults = faultsOf(world);
  const steps = [
    ...actionsOf(world, sizeOf(seed).tasks, seed % 10 === 3 || seed % 50 === 20),
    ...faults.steps,
  ];
  const hasBatch = seed % 20 === 2;
  if (hasBatch) steps.push(...batchActionsOf(world));
  const checkBounds = watchBounds(world);
  const meddle = meddlerOf(world, seed);
  world.afterEachCall = () => {
    checkBounds();
    if (hasBatch) checkLanes(world);
    meddle();
  };
  try {
    for (let step = 0; step < sizeOf(seed).steps; step++) {
      world.random.weighted(steps)();
      checkNoTaskWaitsOnNothing(world);
    }
    if (world.random.chance(0.3)) checkNothingIsOwed(world);
    calm(world, faults);
    checkProgress(world);
    world.wording.checkStored();
  } catch (error) {
    const history = world.peek("SELECT at, text FROM events ORDER BY id DESC LIMIT 25").reverse();
    error.message += `\n${history.map(({ at, text }) => `${new Date(at).toISOString().slice(11, 19)} ${text}`).join("\n")}`;
    throw error;
  }
  return {
    events: world.peek("SELECT type, count(*) AS total FROM events GROUP BY type"),
    trains: world.peek(
      "SELECT 1 FROM landings WHERE state = 'landed' AND json_array_length(passengers) > 1",
    ).length,
    contests: world.peek("SELECT 1 FROM attempts JOIN tasks ON id = task WHERE state = 'merged'")
      .length,
    integrations: world.peek(
      "SELECT 1 FROM batches JOIN tasks ON tasks.id = integration WHERE tasks.state = 'merged'",
    ).length,
    history: world.peek("SELECT group_concat(at || text) AS text FROM events")[0].text,
  };
}

/** Runs a seed in a transaction that is rolled back, so that one object serves any number of them. */
function simulateAndDiscard(storage, seed, play) {
  const done = Symbol("done");
  let summary;
  try {
    storage.transactionSync(() => {
      summary = play(storage, seed);
      throw done;
    });
  } catch (error) {
    if (error !== done) throw error;
  }
  return summary;
}

/** Gives a summary of each seed that passed, and the error of each that did not. */
export async function simulateSeeds(storage, seeds, play = simulate) {
  await commitSchema(storage);
  const [summaries, failures] = [[], []];
  for (const seed of seeds) {
    try {
      summaries.push(simulateAndDiscard(storage, seed, play));
    } catch (error) {
      error.message = `Seed ${seed}: ${error.message}`;
      failures.push(error);
    }
  }
  return { summaries, failures };
}
