import type { Hold } from "../../../contract/holds.ts";
import { cell, type Tx } from "../../kernel/index.ts";
import { dayBudgetHold } from "./budgets.ts";
import { maintenanceHold } from "./maintenance.ts";
import { nightHolds } from "./night.ts";

/** Admitting a queued task; starting any turn of any agent; moving a base. */
export type Stage = "start" | "launch" | "land";

/** `paused` lets running tasks carry on; `stopped` holds every turn too. */
export const halt = cell<"paused" | "stopped" | null>("halt", null);

export function haltHolds(tx: Tx, stage: Stage): Hold | undefined {
  const state = halt.get(tx);
  if (state === null || (state === "paused" && stage === "launch")) return undefined;
  const how = state === "paused" ? "The workspace is paused" : "Everything was stopped";
  return { kind: `workspace_${state}`, reason: `${how}. \`sluice resume --all\` goes on.` };
}

/** The owner's bounds on all work at one stage. Whoever lifts one touches `bounds_changed`. */
export function workspaceHolds(tx: Tx, stage: Stage): Hold[] {
  const onTurns = stage === "land" ? [] : [dayBudgetHold(tx), maintenanceHold(tx)];
  return [haltHolds(tx, stage), nightHolds(tx), ...onTurns].filter((hold) => hold !== undefined);
}
