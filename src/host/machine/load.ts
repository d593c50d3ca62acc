import { availableParallelism, cpus, loadavg } from "node:os";
import { SECOND_MS } from "../../contract/limits.ts";

const HALF = 0.5;

interface Sample {
  readonly at: number;
  readonly idle: number;
  readonly all: number;
}

interface Readings {
  readonly now: () => number;
  readonly average: () => number;
  readonly times: () => readonly Record<"user" | "nice" | "sys" | "irq" | "idle", number>[];
}

const SYSTEM: Readings = {
  now: () => performance.now(),
  average: () => (loadavg()[0] ?? 0) / availableParallelism(),
  times: () => cpus().map(({ times }) => times),
};

/**
 * The load for each core. The average takes a minute to forget a burst of checks, and would hold
 * tasks on a machine that has fallen idle, so cores that are half idle count as half a load at most.
 */
export function createLoadMeter(readings: Readings = SYSTEM): () => number {
  function sample(): Sample {
    const cores = readings.times();
    const idle = cores.reduce((sum, core) => sum + core.idle, 0);
    const busy = cores.reduce((sum, core) => sum + core.user + core.nice + core.sys + core.irq, 0);
    return { at: readings.now(), idle, all: idle + busy };
  }
  let last: Sample | undefined;
  let isIdle = false;

  return () => {
    if (!last || readings.now() - last.at >= SECOND_MS) {
      const next = sample();
      isIdle = last !== undefined && next.idle - last.idle > (next.all - last.all) * HALF;
      last = next;
    }
    return isIdle ? Math.min(readings.average(), HALF) : readings.average();
  };
}

export const loadPerCore = createLoadMeter();
