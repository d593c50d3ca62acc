import { getWorkspace } from "../../../contract/operations/workspace.ts";
import { asks } from "../../core/asks/index.ts";
import { costToday, halt, night, readDayCost, workspaceHolds } from "../../core/bounds/index.ts";
import { countTasks } from "../../core/tasks/index.ts";
import {
  dayOf,
  distinctHolds,
  faultHolds,
  handler,
  readSettings,
  wholeWorkspace,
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
  target: wholeWorkspace,
  run: (tx) => ({
    workspace: tx.ports.workspace,
    settings: readSettings(tx),
    tasks: countTasks(tx),
    open_asks: asks.count(tx, "WHERE state = 'open'"),
    cost_today_usd: costToday(tx),
    cost_today: readDayCost(tx, dayOf(tx, tx.now)),
    is_paused: halt.get(tx) !== null,
    is_stopped: halt.get(tx) === "stopped",
    night: night.get(tx),
    holds: distinctHolds([...workspaceHolds(tx, "start"), ...faultHolds(tx)]),
    server_time: tx.now,
  }),
});

/** The owner's bounds on all work: pause, stop, the night, budgets and maintenance. */
export const controlHandlers = [
  overview,
  handleProjectTier,
  ...haltHandlers,
  ...nightHandlers,
  ...maintenanceHandlers,
];
