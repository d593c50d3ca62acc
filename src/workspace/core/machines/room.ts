import type { Tx } from "../../kernel/index.ts";
import { listAssignedJobs } from "./jobs.ts";
import { listFitting, type Needs } from "./placement.ts";

export interface Room {
  readonly machine: string;
  readonly free: number;
}

/** The check slots that no job has, on each machine that fits. The roomiest comes first. */
export function listCheckRoom(tx: Tx, needs: Needs): Room[] {
  const room = listFitting(tx, needs).map(({ id, report, is_draining }) => {
    const slots = !report || report.loaded || is_draining ? 0 : (report.check_slots ?? 1);
    const taken = listAssignedJobs(tx, id).filter(
      ({ kind }) => kind === "check" || kind === "proof",
    );
    return { machine: id, free: slots - taken.length };
  });
  const isPreferred = ({ machine }: Room) => Number(machine === needs.preferred);
  return room
    .filter(({ free }) => free > 0)
    .sort((a, b) => b.free - a.free || isPreferred(b) - isPreferred(a));
}
