import { defineModule, reconciles } from "../../kernel/index.ts";
import { handlers } from "./handlers.ts";
import { reconcileWaitingJobs } from "./jobs.ts";
import { reconcileLease } from "./lease.ts";
import { projectHandlers } from "./project-handlers.ts";
import { reconcileQuestion } from "./questions.ts";
import { offerSlots } from "./store.ts";
import { handleSync } from "./sync.ts";
import { reconcileProject, touchProjects } from "./verification.ts";

export { describeMachine, machineRevoked } from "./handlers.ts";
export * from "./jobs.ts";
export { isSilent, launchResult, takeJobBack } from "./lease.ts";
export * from "./placement.ts";
export { baseChanged, projectLeaving } from "./project-handlers.ts";
export { askHost } from "./questions.ts";
export * from "./store.ts";
export {
  callingMachine,
  lingeringSessions,
  machineWoke,
  nightLeftMs,
  usageReported,
  workSetAside,
} from "./sync.ts";
export { needsOf, projectHolds, projectNotices } from "./verification.ts";

export const machinesModule = defineModule({
  handlers: [handleSync, ...handlers, ...projectHandlers],
  extensions: [
    reconciles("jobs", reconcileWaitingJobs),
    reconciles("question", reconcileQuestion),
    reconciles("lease", reconcileLease),
    reconciles("project", reconcileProject),
    reconciles("everything", reconcileWaitingJobs),
    reconciles("everything", touchProjects),
    reconciles("everything", offerSlots),
  ],
});
