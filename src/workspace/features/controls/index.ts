import { getWorkspace } from "../../../contract/operations/workspace.ts";
import { askAnswered, asks, troubles } from "../../core/asks/index.ts";
import { budgetsLeft, launchEnded, launchHolds, spent } from "../../core/conversations/index.ts";
import { mergeAllowance } from "../../core/landings/index.ts";
import { nightLeftMs } from "../../core/machines/index.ts";
import { armers, countTasks, starting, taskEnded, taskRequested } from "../../core/tasks/index.ts";
import {
  dayOf,
  defineModule,
  distinctHolds,
  faultHolds,
  guards,
  handler,
  readDayCost,
  readSettings,
  reconciles,
  settingsChanged,
  wholeWorkspace,
  workspaceHolds,
} from "../../kernel/index.ts";
import {
  answerBudgetAsk,
  askForBudget,
  costToday,
  countCost,
  dayBudgetHolds,
  listBudgetsLeft,
  taskBudgetHolds,
  wakeAtMidnight,
} from "./budgets.ts";
import {
  maintenanceHandlers,
  maintenanceHolds,
  reconcileMaintenance,
  refuseDuringMaintenance,
} from "./maintenance.ts";
import {
  addToNight,
  mergesLeft,
  night,
  nightArms,
  nightHandlers,
  nightHolds,
  reconcileNight,
  timeLeft,
} from "./night.ts";
import { halt, haltHolds, leadHolds, pauseHandlers, refuseWhileHalted } from "./pause.ts";
import {
  listUnpricedWork,
  notePricing,
  refuseUnpricedTask,
  refuseUnpricedWork,
  reviewUnpriced,
  unpricedHold,
} from "./unpriced.ts";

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
    holds: distinctHolds([...workspaceHolds.of(tx, "start"), ...faultHolds(tx)]),
    server_time: tx.now,
  }),
});

/** The owner's bounds on all work: pause, stop, the night, budgets and maintenance. */
export const controlsModule = defineModule({
  handlers: [overview, ...pauseHandlers, ...nightHandlers, ...maintenanceHandlers],
  extensions: [
    workspaceHolds.add(haltHolds),
    workspaceHolds.add(nightHolds),
    workspaceHolds.add(dayBudgetHolds),
    workspaceHolds.add(maintenanceHolds),
    launchHolds.add(leadHolds),
    launchHolds.add(taskBudgetHolds),
    guards.add(refuseWhileHalted),
    starting.add(refuseDuringMaintenance),
    armers.add(nightArms),
    mergeAllowance.add(mergesLeft),
    nightLeftMs.add(timeLeft),
    spent.add(countCost),
    budgetsLeft.add(listBudgetsLeft),
    launchEnded.add(notePricing),
    launchHolds.add(unpricedHold),
    troubles.add(listUnpricedWork),
    taskRequested.add(refuseUnpricedTask),
    settingsChanged.add((tx, { day_budget_usd, task_budget_usd }) => {
      if (typeof (day_budget_usd ?? task_budget_usd) === "number") refuseUnpricedWork(tx);
    }),
    reconciles("conversation", reviewUnpriced),
    reconciles("everything", reviewUnpriced),
    taskEnded.add((tx, task) => addToNight(tx, Number(task.receipt !== null))),
    askAnswered.add(answerBudgetAsk),
    reconciles("task", askForBudget),
    reconciles("night", reconcileNight),
    reconciles("maintenance", reconcileMaintenance),
    reconciles("startup", reconcileMaintenance),
    reconciles("everything", wakeAtMidnight),
  ],
});
