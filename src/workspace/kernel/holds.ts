import type { Hold } from "../../contract/fields.ts";
import { hook, type Survey, survey } from "./extension.ts";

export type { Hold };

/** The reasons that something cannot proceed. The function that holds it also explains it. */
export function holdsOn<About>(): Survey<About, Hold> {
  return survey();
}

/** Admitting a queued task; starting any turn of any agent; moving a base. */
export type Stage = "start" | "launch" | "land";

/** Holds on all work at one stage. Whoever lifts one touches `everything`. */
export const workspaceHolds = holdsOn<Stage>();

/** Planned downtime is about to begin, so what is pending must not be taken for missed after it. */
export const maintenanceBegan = hook<null>();

export function distinctHolds(holds: readonly Hold[]): Hold[] {
  return [...new Map(holds.map((hold) => [hold.reason, hold])).values()];
}
