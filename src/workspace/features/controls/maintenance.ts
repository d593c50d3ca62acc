import { HOUR_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/controls.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { listLiveLaunchJobs } from "../../core/machines/index.ts";
import {
  cell,
  type Hold,
  handler,
  logDecision,
  maintenanceBegan,
  type Stage,
  schedule,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";

interface Lease {
  readonly holder: string;
  readonly build: string;
  readonly expires_at: number;
}

const stored = cell<Lease | null>("maintenance", null);

/** A lease ends by itself after an hour, or when the build that it was taken for is replaced. */
function currentLease(tx: Tx): Lease | null {
  const lease = stored.get(tx);
  return lease && lease.expires_at > tx.now && lease.build === tx.ports.build ? lease : null;
}

export function maintenanceHolds(tx: Tx, stage: Stage): Hold | undefined {
  const lease = stage === "land" ? null : currentLease(tx);
  return lease
    ? { kind: "maintenance", reason: `${lease.holder} holds the maintenance lease.` }
    : undefined;
}

export function refuseDuringMaintenance(tx: Tx): undefined {
  const hold = maintenanceHolds(tx, "start");
  if (hold)
    throw new Refusal("maintenance", `${hold.reason} Try again once the update is done.`, {
      stage: "maintenance",
    });
}

export function reconcileMaintenance(tx: Tx): void {
  const lease = currentLease(tx);
  if (lease) schedule(tx, "maintenance", "", lease.expires_at);
  else if (stored.get(tx)) clear(tx);
}

function clear(tx: Tx): void {
  stored.set(tx, null);
  logDecision(tx, "The maintenance lease ended.");
  tx.touch("everything");
}

const acquire = handler(operations.acquireMaintenance, {
  target: wholeWorkspace,
  run(tx, _, { holder }) {
    const lease = currentLease(tx);
    if (lease)
      return { result: lease.holder === holder ? ("acquired" as const) : ("conflict" as const) };
    if (listLiveLaunchJobs(tx).length > 0) return { result: "busy" as const };

    stored.set(tx, { holder, build: tx.ports.build, expires_at: tx.now + HOUR_MS });
    maintenanceBegan.run(tx, null);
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
