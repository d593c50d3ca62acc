import { administrationModule } from "./core/administration/index.ts";
import { asksModule } from "./core/asks/index.ts";
import { conversationsModule } from "./core/conversations/index.ts";
import { gatesModule } from "./core/gates/index.ts";
import { landingsModule } from "./core/landings/index.ts";
import { machinesModule } from "./core/machines/index.ts";
import { remoteModule } from "./core/remote/index.ts";
import { sessionsModule } from "./core/sessions/index.ts";
import { tasksModule } from "./core/tasks/index.ts";
import { controlsModule } from "./features/controls/index.ts";
import { peersModule } from "./features/peers/index.ts";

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
];
