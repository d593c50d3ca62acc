import { DEFAULT_SETTINGS, type Settings } from "../../contract/views/settings.ts";
import { cell } from "./state.ts";
import type { Tx } from "./tx.ts";

/** Only what the owner changed is stored, so a new setting needs no migration. */
const chosen = cell<Partial<Settings>>("settings", {});

export function readSettings(tx: Tx): Settings {
  return { ...DEFAULT_SETTINGS, ...chosen.get(tx) };
}

export function changeSettings(tx: Tx, changes: Partial<Settings>): void {
  chosen.set(tx, { ...chosen.get(tx), ...changes });
  tx.touch("settings_changed");
}
