import type { Hold, HoldKind } from "../../contract/holds.ts";

export function distinctHolds(holds: readonly Hold[]): Hold[] {
  return [...new Map(holds.map((hold) => [hold.reason, hold])).values()];
}

export function findHold(holds: readonly Hold[], ...kinds: HoldKind[]): Hold | undefined {
  return holds.find(({ kind }) => kinds.includes(kind));
}
