import assert from "node:assert/strict";
import { HOUR_MS } from "../../src/contract/limits.ts";

const FIGURES = `SELECT
  (SELECT value FROM state WHERE key = 'night') AS night,
  (SELECT value FROM state WHERE key = 'halt') AS halt,
  (SELECT value ->> 'max_running_tasks' FROM state WHERE key = 'settings') AS max_running,
  (SELECT count(*) FROM tasks WHERE has_slot AND haste IS NULL) AS running,
  (SELECT count(*) FROM tasks WHERE is_committing) AS committing,
  (SELECT count(*) FROM launches) AS launches`;

/** Gives a check, for after each call, that no bound was passed since the last. */
export function watchBounds(world) {
  let before = { launches: 0, night: null, halt: null };
  /** Merges that were past the point of no return when the night began. */
  let inherited = 0;

  return () => {
    const [figures] = world.peek(FIGURES);
    const now = { ...figures, night: JSON.parse(figures.night), halt: JSON.parse(figures.halt) };
    const isSameNight =
      now.night !== null &&
      JSON.stringify({ ...now.night, merges: 0, cost_usd: 0, stopped_by: null }) === before.terms &&
      now.night.merges >= before.night.merges &&
      now.night.cost_usd >= before.night.cost_usd;
    if (!isSameNight) inherited = now.committing;
    const hasLaunched = now.launches > before.launches;

    if (now.max_running !== null && now.running > now.max_running)
      assert.fail("More tasks run than the limit allows.");
    if (hasLaunched && now.halt === "stopped" && before.halt === "stopped")
      assert.fail("A launch began while everything was stopped.");
    if (
      isSameNight &&
      now.night.merges + now.committing > Math.max(now.night.max_merges, inherited)
    )
      assert.fail("The night passed its merge bound.");
    if (isSameNight && hasLaunched && before.night.cost_usd >= now.night.max_cost_usd)
      assert.fail("A launch began past the night's cost bound.");
    if (world.leadStarts.filter((at) => at > world.now - HOUR_MS).length > 6)
      assert.fail("A lead started more than the brakes allow.");
    before = {
      ...now,
      terms: JSON.stringify({ ...now.night, merges: 0, cost_usd: 0, stopped_by: null }),
    };
  };
}
