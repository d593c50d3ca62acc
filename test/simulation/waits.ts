import assert from "node:assert/strict";
import { getMachine } from "../../src/workspace/core/machines/index.ts";
import { getSession, holdsBeforePlacement } from "../../src/workspace/core/sessions/index.ts";
import { tasks } from "../../src/workspace/core/tasks/index.ts";
import { describeTask } from "../../src/workspace/core/work/index.ts";

/** A person said to wait, or set the bound that is reached, and a person ends that. */
const CHOSEN = [
  "paused",
  "stopped",
  "batch",
  "workspace_paused",
  "workspace_stopped",
  "maintenance",
  "night",
  "milestone",
];
const FOR_A_MACHINE = ["machine", "engine", "logged_out", "disk", "load", "sandbox"];

/** Each of these is true only while the query finds what would end it. */
const ANY_LAUNCH = "SELECT 1 FROM jobs WHERE kind = 'launch'";
const PROJECT_JOB = "SELECT 1 FROM jobs WHERE owner_kind NOT IN ('task', 'session', 'watch')";
const timerOf = (kind) => `SELECT 1 FROM timers WHERE kind = '${kind}'`;
const BACKED_BY = {
  slot: ANY_LAUNCH,
  quota: timerOf("accounts_changed"),
  budget: timerOf("bounds_changed"),
  brake: timerOf("queue"),
  verifying: PROJECT_JOB,
  project: PROJECT_JOB,
  audit: PROJECT_JOB,
  base_red: `SELECT 1 FROM asks WHERE kind IN ('base_red', 'repair_lost')
    AND (state = 'open' OR answer = 'decline')`,
  // The Tech lead decides, and the owner sees the task in `list_waiting`.
  approval: "SELECT 1 FROM sessions WHERE access = 'tech_lead' AND state = 'open'",
};

/** These wait for whichever other task is running. */
const FOR_A_RUNNING_TASK = ["limit", "lanes", "wave", "file_scope"];

/** Each finds something that is under way for the task ?1, or a question about it. */
const OF_ITS_OWN = `
  WITH own (id) AS (SELECT ?1 UNION SELECT id FROM sessions WHERE task = ?1)
  SELECT 1 FROM jobs WHERE owner_id IN own
  UNION ALL SELECT 1 FROM timers WHERE id IN own
  UNION ALL SELECT 1 FROM asks WHERE state = 'open' AND task = ?1
  UNION ALL SELECT 1 FROM asks JOIN edges ON edges.needs = asks.task
    WHERE edges.task = ?1 AND kind = 'dependency' AND instr(subject, ?1)
    AND (state = 'open' OR answer = 'decline')`;

/** A task that is ready to land waits for its line. */
const OF_ITS_LINE = `
  SELECT 1 FROM jobs WHERE owner_kind IN ('landing', 'base_check')
  UNION ALL SELECT 1 FROM timers WHERE kind IN ('landing', 'line')
  UNION ALL SELECT 1 FROM asks WHERE state = 'open' AND kind IN ('landing', 'mismatch', 'stuck')`;

const BASE_CHECK = "SELECT 1 FROM jobs WHERE owner_kind = 'base_check'";
const TESTED_ON_FORGE = `SELECT 1 FROM landings JOIN projects ON projects.id = project
  WHERE state = 'testing' AND policy ->> 'ci_on_landing_branch'`;
const WATCH =
  "SELECT 1 FROM jobs WHERE kind = 'watch' UNION ALL SELECT 1 FROM timers WHERE kind = 'watch'";

/** Two holds stand for others: a check that fails as its base does, and a wakeup that is overdue. */
function withCauses(tx, task) {
  const causes = task.holds.flatMap(({ kind, reason }) => {
    if (kind === "gate" && reason.includes("waits for a repair")) return { kind: "base_red" };
    if (kind !== "wakeup") return [];
    const worker = getSession(tx, task.session);
    const isAway =
      worker.machine !== null && getMachine(tx, worker.machine).state === "unreachable";
    return isAway ? { kind: "machine" } : holdsBeforePlacement(tx, worker);
  });
  return { ...task, holds: [...task.holds, ...causes] };
}

function hasOwnReason(world, task) {
  const finds = (...query) => world.peek(...query).length > 0;
  if (finds(OF_ITS_OWN, task.id)) return true;
  if (task.state === "landing" && finds(OF_ITS_LINE)) return true;
  if (task.state === "landing" && finds(TESTED_ON_FORGE) && finds(WATCH)) return true;

  const awaited = task.gates.filter(({ verdict }) => verdict === "wait").map(({ gate }) => gate);
  if (task.state === "gating" && awaited.includes("ci") && finds(BASE_CHECK)) return true;
  const awaitsForge = awaited.some((gate) => ["ci", "blocked", "base"].includes(gate));
  if (task.state === "gating" && task.pull !== null && awaitsForge && finds(WATCH)) return true;

  return task.holds.some(
    ({ kind }) =>
      CHOSEN.includes(kind) ||
      FOR_A_MACHINE.includes(kind) ||
      (kind in BACKED_BY && finds(BACKED_BY[kind])),
  );
}

const isLost = (world, id) =>
  world.peek("SELECT 1 FROM tasks WHERE id = ? AND ended_at IS NOT NULL AND state != 'merged'", id)
    .length > 0;

/** The open tasks whose progress would let this one go on. */
function awaitedBy(world, task, open) {
  const has = (kinds) => task.holds.some(({ kind }) => kinds.includes(kind));
  const isStacked = task.gates.some(({ gate, verdict }) => gate === "stack" && verdict === "wait");
  const edges =
    has(["needs", "after"]) || isStacked
      ? world.peek("SELECT needs FROM edges WHERE task = ?", task.id)
      : [];
  // A packet that lost what it needs waits for the rest of its batch, which then pauses.
  const isBlockedPacket =
    has(["needs"]) &&
    task.base.startsWith("orch/") &&
    edges.some(({ needs }) => isLost(world, needs));
  const rivals = has(["attempts"])
    ? world.peek(
        "SELECT task FROM attempts WHERE contest = (SELECT contest FROM attempts WHERE task = ?)",
        task.id,
      )
    : [];
  return open.filter(
    ({ id, state, name, base }) =>
      (isBlockedPacket && base === task.base) ||
      rivals.some((rival) => rival.task === id) ||
      edges.some(({ needs }) => needs === id) ||
      (has(FOR_A_RUNNING_TASK) && state !== "queued") ||
      (has(["base_red"]) && name.startsWith("Repair")),
  );
}

/**
 * Each open task moves, waits for something that will happen, or has an open ask. A wait for
 * another task counts only if that one's does, so tasks that wait for each other are found too.
 */
export function checkNoTaskWaitsOnNothing(world) {
  // What is overdue has yet to be reconciled. Reading through a call would do that, and use the seed.
  if ((world.core.nextDueAt() ?? Number.POSITIVE_INFINITY) <= world.now) return;
  const open = world.core.transact(null, (tx) =>
    tasks.list(tx, "WHERE ended_at IS NULL").map((task) => withCauses(tx, describeTask(tx, task))),
  );
  let doubtful = open.filter((task) => !hasOwnReason(world, task));
  for (let before = -1; before !== doubtful.length; ) {
    before = doubtful.length;
    const sound = open.filter((task) => !doubtful.includes(task));
    doubtful = doubtful.filter((task) => awaitedBy(world, task, sound).length === 0);
  }
  const [task] = doubtful;
  if (task)
    assert.fail(
      `${task.name} is ${task.state}, and waits on nothing: ${JSON.stringify(task.holds)}`,
    );
}
