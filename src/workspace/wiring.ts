import type { OperationName } from "../contract/index.ts";
import { administrationModule } from "./core/administration/index.ts";
import { asksModule } from "./core/asks/index.ts";
import { conversationsModule } from "./core/conversations/index.ts";
import { gatesModule } from "./core/gates/index.ts";
import { landingsModule } from "./core/landings/index.ts";
import { machinesModule } from "./core/machines/index.ts";
import { remoteModule } from "./core/remote/index.ts";
import { sessionsModule } from "./core/sessions/index.ts";
import { tasksModule } from "./core/tasks/index.ts";
import { alertsModule } from "./features/alerts/index.ts";
import { auditsModule } from "./features/audits/index.ts";
import { batchesModule } from "./features/batches/index.ts";
import { brakesModule } from "./features/brakes/index.ts";
import { checklistsModule } from "./features/checklists/index.ts";
import { controlsModule } from "./features/controls/index.ts";
import { handoffsModule } from "./features/handoffs/index.ts";
import { leadsModule } from "./features/leads/index.ts";
import { memoryModule } from "./features/memory/index.ts";
import { movesModule } from "./features/moves/index.ts";
import { pausesModule } from "./features/pauses/index.ts";
import { peersModule } from "./features/peers/index.ts";
import { plansModule } from "./features/plans/index.ts";
import { progressModule } from "./features/progress/index.ts";
import { quotaModule } from "./features/quota/index.ts";
import { recallModule } from "./features/recall/index.ts";
import { recipesModule } from "./features/recipes/index.ts";
import { stacksModule } from "./features/stacks/index.ts";
import { statisticsModule } from "./features/statistics/index.ts";
import { wakeupsModule } from "./features/wakeups/index.ts";
import { webhooksModule } from "./features/webhooks/index.ts";

/** The only list of every module. Reconcilers and hooks run in this order. */
export const MODULES = [
  machinesModule,
  conversationsModule,
  asksModule,
  tasksModule,
  remoteModule,
  gatesModule,
  landingsModule,
  sessionsModule,
  administrationModule,
  controlsModule,
  peersModule,
  quotaModule,
  wakeupsModule,
  pausesModule,
  movesModule,
  auditsModule,
  brakesModule,
  plansModule,
  stacksModule,
  leadsModule,
  recipesModule,
  batchesModule,
  checklistsModule,
  handoffsModule,
  progressModule,
  memoryModule,
  recallModule,
  statisticsModule,
  alertsModule,
  webhooksModule,
];

type Handled = (typeof MODULES)[number]["handlers"][number]["operation"]["name"];
type Nothing<Names extends never> = Names;

/** Fails to compile, naming the operation, if one is declared and no module handles it. */
export type Unhandled = Nothing<Exclude<OperationName, Handled>>;
