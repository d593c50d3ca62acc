import type { Hold } from "../../../contract/holds.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { cell, type Tx } from "../../kernel/index.ts";

interface Lease {
  readonly holder: string;
  readonly build: string;
  readonly expires_at: number;
}

export const maintenance = cell<Lease | null>("maintenance", null);

/** A lease ends by itself after an hour, or when the build that it was taken for is replaced. */
export function currentLease(tx: Tx): Lease | null {
  const lease = maintenance.get(tx);
  return lease && lease.expires_at > tx.now && lease.build === tx.ports.build ? lease : null;
}

export function maintenanceHold(tx: Tx): Hold | undefined {
  const lease = currentLease(tx);
  return lease
    ? { kind: "maintenance", reason: `${lease.holder} holds the maintenance lease.` }
    : undefined;
}

export function refuseDuringMaintenance(tx: Tx): void {
  const hold = maintenanceHold(tx);
  if (hold)
    throw new Refusal("maintenance", `${hold.reason} Try again once the update is done.`, {
      stage: "maintenance",
    });
}
