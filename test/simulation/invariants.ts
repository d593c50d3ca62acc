import assert from "node:assert/strict";
import { checkFiles } from "./remote.ts";

/** Each finds the rows that break it. */
const RULES = {
  "a session has exactly the one live launch that it names": `
    SELECT id FROM launches WHERE outcome IS NULL
    AND id IS NOT (SELECT launch FROM sessions WHERE id = session)`,
  "a launch's token lives only as long as its launch": `
    SELECT name FROM tokens WHERE claims ->> 'launch' IS NOT NULL
    AND claims ->> 'launch' NOT IN (SELECT id FROM jobs WHERE result IS NULL)`,
  "a worktree has one writer": `
    SELECT task FROM sessions WHERE launch IS NOT NULL AND role = 'worker'
    AND access = 'worker' GROUP BY task HAVING count(*) > 1`,
  "a machine's free slots are its slots less its launches": `
    SELECT name FROM machines WHERE free_slots != coalesce(report ->> 'slots', 0)
    - (SELECT count(*) FROM jobs WHERE machine = machines.id AND kind = 'launch')`,
  "the totals match the tasks": `
    SELECT name FROM counters WHERE name LIKE 'tasks:%'
    AND value != (SELECT count(*) FROM tasks WHERE 'tasks:' || state = counters.name)`,
  "a task is committing exactly while its landing is": `
    SELECT name FROM tasks WHERE is_committing != EXISTS (
      SELECT 1 FROM landings, json_each(passengers)
      WHERE landings.state = 'committing' AND value ->> 'task' = tasks.id)`,
  "a committing task stays as it was judged": `
    SELECT name FROM tasks WHERE is_committing AND (state != 'landing'
    OR EXISTS (SELECT 1 FROM sessions WHERE id = session AND launch IS NOT NULL))`,
  "at most one attempt lands": `
    SELECT contest FROM attempts JOIN tasks ON id = task
    WHERE is_committing OR (state = 'merged' AND end_reason IS NULL) GROUP BY contest HAVING count(*) > 1`,
  "only a started, open task holds a slot": `
    SELECT name FROM tasks WHERE has_slot AND state NOT IN ('working', 'gating', 'landing')`,
  "nothing starts before what it needs has merged": `
    SELECT task.name FROM edges JOIN tasks task ON task.id = edges.task JOIN tasks needed ON needed.id = needs
    WHERE until = 'merged' AND task.started_at IS NOT NULL AND needed.state != 'merged'
      AND needed.id NOT IN (SELECT task FROM task_outcomes WHERE is_redundant) AND 'milestone' NOT IN (needed.kind, task.kind)`,
};

const EVERY_RULE = `SELECT ${Object.values(RULES)
  .map((rule, index) => `EXISTS (${rule}) AS "${index}"`)
  .join()}`;

export function checkInvariants(world) {
  if (world.bugs.length > 0) throw world.bugs[0];
  const broken = Object.values(world.peek(EVERY_RULE)[0]).indexOf(1);
  if (broken < 0) return;
  const [name, rule] = Object.entries(RULES)[broken];
  assert.fail(`Broken: ${name}. ${JSON.stringify(world.peek(rule))}`);
}

/** Runs at the very moment that a host moves a base. */
export function checkSwap(world, spec, passengers, candidate) {
  const { remote } = world;
  const [landing] = world.peek("SELECT state FROM landings WHERE id = ?", spec.landing);
  assert.equal(
    landing?.state,
    "committing",
    "The base moved for a landing that is not committing.",
  );

  for (const { task, head } of passengers) {
    assert(!remote.swaps.some((swap) => swap.task === task), "A task landed twice.");
    const [revision] = world.peek(
      "SELECT verdicts FROM revisions WHERE task = ? AND sha = ?",
      task,
      head.sha,
    );
    const verdicts = JSON.parse(revision.verdicts).map(({ verdict }) => verdict);
    assert(
      verdicts.length > 0 && verdicts.every((each) => each === "pass" || each === "off"),
      "A head landed that had not passed every gate.",
    );
    remote.swaps.push({ task, landing: spec.landing, head: head.sha, at: world.now });
  }
  assert(
    checkFiles(remote.filesOf(candidate)) === null,
    "The base moved to a tree that fails its check.",
  );
  const [{ checks }] = world.peek("SELECT checks FROM landings WHERE id = ?", spec.landing);
  const isOwnCheck = checks.includes("passed on the tree");
  assert(
    !isOwnCheck || remote.passedTrees.has(remote.treeOf(candidate)),
    "The base moved to a tree that was not tested.",
  );
}

/** A report of an attempt that was taken away must leave its successor untouched. */
export function checkStaleReports(world, request, sync) {
  const reports = request.jobs.filter(({ result, error }) => result || error);
  const open = () => world.peek("SELECT id, attempt FROM jobs WHERE result IS NULL");
  const isSuperseding = (job) =>
    reports.some(({ id, attempt }) => id === job.id && attempt < job.attempt);
  // What is overdue goes first, and a second report could end the successor's owner fairly.
  if (reports.length === 1) world.drain();
  const successors = reports.length === 1 ? open().filter(isSuperseding) : [];
  const isReturning = world.peek("SELECT 1 FROM machines WHERE state = 'unreachable'").length > 0;

  const reply = sync();
  for (const { id, attempt } of isReturning ? [] : successors) {
    assert(
      open().some((job) => job.id === id && job.attempt === attempt),
      "The report of a stale attempt was accepted.",
    );
  }
  return reply;
}

const SUBJECTS = [
  "SELECT 'task' AS kind, id FROM tasks",
  "SELECT 'session' AS kind, id FROM sessions",
  "SELECT 'batch' AS kind, id FROM batches",
  "SELECT 'project' AS kind, id FROM projects",
  "SELECT 'landing' AS kind, CAST(seq AS TEXT) AS id FROM landings",
  "SELECT DISTINCT 'line' AS kind, project || ' ' || base AS id FROM tasks WHERE base IS NOT NULL",
];

/** If reconciling every subject changes anything, some change forgot to touch one. */
export function checkNothingIsOwed(world) {
  world.drain();
  if (world.core.nextDueAt() <= world.now) return;
  const subjects = [
    ...SUBJECTS.flatMap((query) => world.peek(query)),
    ...["queue", "slots", "jobs"].map((kind) => ({ kind, id: "" })),
  ];
  for (const { kind, id } of subjects) {
    const writes = world.recordWrites(() => {
      world.core.transact(null, (tx) => tx.touch(kind, id));
      world.drain();
    });
    // One that waited for a slot learns of a new hold only when a slot is offered, which loses nothing.
    const isNewlyHeld = (query) =>
      query.includes("SET waits_for") &&
      world.peek("SELECT 1 FROM sessions WHERE id = ? AND waits_for = 'hold'", id).length > 0;
    const [change] = writes.filter((query) => !query.includes("timers") && !isNewlyHeld(query));
    assert(change === undefined, `Reconciling ${kind} ${id} at rest changed something: ${change}`);
  }
}

/** Once the faults have stopped, a task has ended or says why not, and the remote agrees. */
export function checkOutcomes(world) {
  for (const task of world.call("list_tasks", { limit: 200, include_archived: true }).tasks) {
    if (task.ended_at === null && !task.is_running)
      assert(task.holds.length > 0, `${task.name} is ${task.state}, and names no hold.`);
    const hasLanded = world.remote.swaps.some((swap) => swap.task === task.id);
    if (hasLanded) assert(task.state === "merged", `${task.name} landed, and is ${task.state}.`);
    if (task.state === "merged" && task.end_reason === null)
      assert(hasLanded, `${task.name} is merged, and never landed.`);
  }
}
