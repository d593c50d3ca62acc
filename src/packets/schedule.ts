import type { BatchConfig, Packet } from "../contract/jobs/index.ts";
import type { BatchPlan } from "../contract/views/batches.ts";
import { dependantsOf, wavesOf } from "./graph.ts";
import { createHeap, type Heap } from "./heap.ts";
import { findOverlap, normalizePath } from "./scope.ts";

export type Plannable = Pick<Packet, "id" | "needs" | "size" | "file_scope">;
export type PlanSettings = Pick<BatchConfig, "max_lanes" | "strict_waves" | "size_weights">;

interface Running {
  readonly id: string;
  readonly end: number;
  readonly scope: readonly string[];
}

/** The waves, and when each packet would run if sizes were times. The graph has no cycle. */
export function planBatch(
  packets: readonly Plannable[],
  settings: PlanSettings,
): Pick<BatchPlan, "waves" | "schedule"> {
  const waves = wavesOf(packets);
  const ranked = rankPackets(packets, settings);
  const waveOf = new Map(
    waves.flatMap((wave, index) => wave.map(({ id }) => [id, index] as const)),
  );
  const phases: Plannable[][] = settings.strict_waves ? waves.map(() => []) : [[]];
  for (const packet of ranked)
    phases[settings.strict_waves ? (waveOf.get(packet.id) ?? 0) : 0]?.push(packet);

  const schedule: BatchPlan["schedule"] = [];
  phases.reduce((start, phase) => runLanes(phase, settings, start, schedule), 0);
  return { waves: waves.map((wave) => wave.map(({ id }) => id)), schedule };
}

/** Heaviest chain of dependants first, so that the longest path never waits for a lane. */
export function rankPackets<Item extends Plannable>(
  packets: readonly Item[],
  { size_weights }: PlanSettings,
): Item[] {
  const dependants = dependantsOf(packets);
  const chains = new Map<string, number>();
  const chainOf = ({ id }: Item) => chains.get(id) ?? 0;
  for (const { id, size } of wavesOf(packets).flat().reverse()) {
    const behind = (dependants.get(id) ?? []).reduce(
      (most, one) => Math.max(most, chainOf(one)),
      0,
    );
    chains.set(id, size_weights[size] + behind);
  }
  return packets.toSorted((a, b) => chainOf(b) - chainOf(a) || (a.id < b.id ? -1 : 1));
}

/** Adds these packets, given by rank, to the schedule, and gives the time when the last ends. */
function runLanes(
  ranked: readonly Plannable[],
  settings: PlanSettings,
  from: number,
  schedule: BatchPlan["schedule"],
): number {
  const dependants = dependantsOf(ranked);
  const rankOf = new Map(ranked.map(({ id }, rank) => [id, rank]));
  const unmet = ranked.map(({ needs }) => needs.filter((id) => rankOf.has(id)).length);
  const lanes = Array.from<Running | undefined>({ length: settings.max_lanes });
  const ready = createReadySet(ranked, () => lanes.flatMap((running) => running?.scope ?? []));
  for (const rank of unmet.keys()) if (unmet[rank] === 0) ready.add(rank);

  for (let now = from; ; ) {
    for (const lane of lanes.keys()) {
      const packet = lanes[lane] ? undefined : ready.take();
      if (!packet) continue;
      const end = now + settings.size_weights[packet.size];
      lanes[lane] = { id: packet.id, end, scope: packet.file_scope.map(normalizePath) };
      schedule.push({ id: packet.id, lane: lane + 1, start: now, end });
    }
    if (lanes.every((running) => !running)) return now;

    now = Math.min(...lanes.flatMap((running) => running?.end ?? []));
    for (const [lane, running] of lanes.entries()) {
      if (running?.end !== now) continue;
      lanes[lane] = undefined;
      for (const entry of running.scope) ready.release(entry);
      for (const { id } of dependants.get(running.id) ?? []) {
        const rank = rankOf.get(id) ?? 0;
        unmet[rank] = (unmet[rank] ?? 0) - 1;
        if (unmet[rank] === 0) ready.add(rank);
      }
    }
  }
}

/**
 * Packets whose dependencies are met. One that overlaps a running entry waits aside for that entry,
 * and they come back one at a time, so a thousand packets that share a file are not all looked at
 * whenever a lane frees.
 */
function createReadySet(ranked: readonly Plannable[], listHeld: () => string[]) {
  const open = createHeap();
  const waiting = new Map<string, Heap>();
  const releasedBy = new Map<number, string>();

  function release(entry: string): void {
    const rank = waiting.get(entry)?.pop();
    if (rank === undefined) return;
    releasedBy.set(rank, entry);
    open.push(rank);
  }

  function take(): Plannable | undefined {
    const held = listHeld();
    for (let rank = open.pop(); rank !== undefined; rank = open.pop()) {
      const entry = releasedBy.get(rank);
      releasedBy.delete(rank);
      if (entry !== undefined && !held.includes(entry)) release(entry);

      const blocker = findOverlap(held, ranked[rank]?.file_scope.map(normalizePath) ?? []);
      if (blocker === undefined) return ranked[rank];
      const queue = waiting.get(blocker) ?? createHeap();
      waiting.set(blocker, queue);
      queue.push(rank);
    }
    return undefined;
  }

  return { add: (rank: number) => open.push(rank), release, take };
}
