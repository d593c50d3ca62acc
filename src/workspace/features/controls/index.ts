import { getWorkspace } from "../../../contract/operations/workspace.ts";
import { halt, night, seenCostToday, workspaceHolds } from "../../core/bounds/index.ts";
import { countTasks } from "../../core/tasks/index.ts";
import { listOwnAsks } from "../../core/work/index.ts";
import {
  distinctHolds,
  faultHolds,
  handler,
  readSettings,
  sightOf,
  withinSight,
} from "../../kernel/index.ts";
import { maintenanceHandlers } from "./maintenance.ts";
import { nightHandlers } from "./night.ts";
import { haltHandlers } from "./pause.ts";
import { handleProjectTier } from "./tiers.ts";

export * from "./budgets.ts";
export * from "./maintenance.ts";
export * from "./pause.ts";
export * from "./tiers.ts";
export * from "./unpriced.ts";

const overview = handler(getWorkspace, {
  target: withinSight,
  run(tx) {
    const cost_today = seenCostToday(tx);
    return {
      workspace: tx.ports.workspace,
      settings: readSettings(tx),
      tasks: countTasks(tx),
      open_asks: listOwnAsks(tx).length,
      cost_today_usd: cost_today.cost_usd,
      cost_today,
      is_paused: halt.get(tx) !== null,
      is_stopped: halt.get(tx) === "stopped",
      night: night.get(tx),
      holds: distinctHolds([
        ...workspaceHolds(tx, "start"),
        ...(sightOf(tx) === null ? faultHolds(tx) : []),
      ]),
      server_time: tx.now,
    };
  },
});

/** The owner's bounds on all work: pause, stop, the night, budgets and maintenance. */
export const controlHandlers = [
  overview,
  handleProjectTier,
  ...haltHandlers,
  ...nightHandlers,
  ...maintenanceHandlers,
];
