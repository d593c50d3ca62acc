import type { Settings } from "../../contract/views/settings.ts";
import { cell } from "./state.ts";
import type { Tx } from "./tx.ts";

const DEFAULT_SETTINGS: Settings = {
  max_running_tasks: null,
  model: null,
  time_zone: "UTC",
  brakes: true,
  brake_max_running: 4,
  brake_max_starts_per_hour: 6,
  no_approvals: false,
  task_budget_usd: null,
  day_budget_usd: null,
  auto_loop_max_retries: 5,
  memory_mode: "hybrid",
  digest_hour: 7,
  event_retention_days: 30,
  transcript_retention_days: 90,
};

/** Only what the owner changed is stored, so a new setting needs no migration. */
const chosen = cell<Partial<Settings>>("settings", {});

export function readSettings(tx: Tx): Settings {
  return { ...DEFAULT_SETTINGS, ...chosen.get(tx) };
}

export function changeSettings(tx: Tx, changes: Partial<Settings>): void {
  chosen.set(tx, { ...chosen.get(tx), ...changes });
  tx.touch("settings_changed");
}
