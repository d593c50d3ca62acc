import { HOUR_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { currentLease, maintenance } from "../../core/bounds/index.ts";
import { listLiveLaunchJobs } from "../../core/machines/index.ts";
import { handler, logDecision, schedule, type Tx, wholeWorkspace } from "../../kernel/index.ts";

export function reconcileMaintenance(tx: Tx): void {
  const lease = currentLease(tx);
  if (lease) schedule(tx, "maintenance", "", lease.expires_at);
  else if (maintenance.get(tx)) clear(tx);
}

function clear(tx: Tx): void {
  maintenance.set(tx, null);
  logDecision(tx, "The maintenance lease ended.");
  tx.touch("bounds_changed");
}

const acquire = handler(operations.acquireMaintenance, {
  target: wholeWorkspace,
  run(tx, _, { holder }) {
    const lease = currentLease(tx);
    if (lease)
      return { result: lease.holder === holder ? ("acquired" as const) : ("conflict" as const) };
    if (listLiveLaunchJobs(tx).length > 0) return { result: "busy" as const };

    maintenance.set(tx, { holder, build: tx.ports.build, expires_at: tx.now + HOUR_MS });

    logDecision(tx, `${holder} took the maintenance lease.`);
    tx.touch("maintenance");
    return { result: "acquired" as const };
  },
});

const release = handler(operations.releaseMaintenance, {
  target: wholeWorkspace,
  run(tx, _, { holder }) {
    const released = currentLease(tx)?.holder === holder;
    if (released) clear(tx);
    return { released };
  },
});

export const maintenanceHandlers = [acquire, release];
