import assert from "node:assert/strict";

/** What would change a task under a merge that can no longer be called back. */
const MEDDLING = [
  ["drop", (task) => ({ task, reason: "Not needed" })],
  ["pause_task", (task) => ({ task, for: "1h", reason: "Later" })],
  ["send", (session) => ({ session, message: "One more thing" })],
  ["disarm", (task) => ({ task })],
  ["move", (task) => ({ task, machine: "box" })],
  ["start_handoff", (task) => ({ task, model: "spare" })],
] as const;

/**
 * A landing commits for a moment only, which the owner's random calls would nearly always miss.
 * So each task that commits meets one of these, in turn. It draws no random number, and a refusal
 * changes nothing, so the run goes on as it would have.
 */
export function meddlerOf(world, seed) {
  const met = new Set();
  return () => {
    for (const { id } of world.peek("SELECT id FROM tasks WHERE is_committing")) {
      if (met.has(id)) continue;
      const [operation, inputOf] = MEDDLING[(seed + met.size) % MEDDLING.length];
      met.add(id);
      const { error } = world.core.dispatch({
        operation,
        input: JSON.stringify(inputOf(id)),
        token: world.owner,
        requestId: "meddling",
        origin: "http://sluice.test",
      });
      assert.equal(error?.code, "merge_in_progress", `A committing task took \`${operation}\`.`);
    }
  };
}
