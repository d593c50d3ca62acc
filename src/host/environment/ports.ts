import { createHash } from "node:crypto";
import { HostError } from "../wording/host-error.ts";

const FIRST_PORT = 20_000;
const RANGES = 1_200;
export const PORTS_PER_RANGE = 10;

/** Gives each worktree and check ports of its own, below the range that the system hands out. */
export function createPorts(taken: Iterable<readonly [owner: string, port: number]>) {
  const ports = new Map(taken);
  return {
    /** The first port of the owner's range, the same until it is released. */
    reserve(owner: string): number {
      const held = ports.get(owner);
      if (held !== undefined) return held;
      const used = new Set(ports.values());
      // Starting from a hash keeps two hosts on one machine apart, as far as chance allows.
      const start = createHash("sha256").update(owner).digest().readUInt32BE();
      for (let step = 0; step < RANGES; step += 1) {
        const port = FIRST_PORT + ((start + step) % RANGES) * PORTS_PER_RANGE;
        if (used.has(port)) continue;
        ports.set(owner, port);
        return port;
      }
      throw new HostError(`All ${RANGES} port ranges are taken. End some tasks on this machine.`);
    },
    release(owner: string): void {
      ports.delete(owner);
    },
  };
}

export type Ports = ReturnType<typeof createPorts>;
