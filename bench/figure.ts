import { setTimeout as sleep } from "node:timers/promises";
import { median } from "./local-server.ts";

/** One row of the table. With a floor, its target is for the ratio of the two. */
export interface Figure {
  readonly name: string;
  readonly unit: string;
  readonly value: number;
  readonly floor?: number;
  readonly at_most?: number;
  readonly at_least?: number;
}

export function scoreOf({ value, floor = 1 }: Figure): number {
  return value / floor;
}

export function isMet(figure: Figure): boolean {
  const { at_most = Number.POSITIVE_INFINITY, at_least = 0 } = figure;
  return scoreOf(figure) <= at_most && scoreOf(figure) >= at_least;
}

/** For each row, the run whose score is in the middle. */
export function medianFigures(runs: readonly Figure[][]): Figure[] {
  return (runs[0] ?? []).flatMap((_, row) => {
    const byScore = runs.flatMap((run) => run[row] ?? []).sort((a, b) => scoreOf(a) - scoreOf(b));
    return byScore[Math.floor(byScore.length / 2)] ?? [];
  });
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median time of each, taken in turns so that whatever else the machine does falls on all. */
export async function inTurns(rounds: number, ...works: (() => unknown)[]): Promise<number[]> {
  const samples = works.map((): number[] => []);
  for (let round = 0; round < rounds; round += 1) {
    for (const [index, work] of works.entries()) samples[index]?.push(await timed(work));
  }
  return samples.map(median);
}

export async function inParallel(
  count: number,
  connections: number,
  work: (index: number) => Promise<unknown>,
) {
  let next = 0;
  async function connection(): Promise<void> {
    while (next < count) await work(next++);
  }
  await Promise.all(Array.from({ length: connections }, connection));
}

export async function until<Value>(look: () => Promise<Value> | Value, everyMs: number = 50) {
  const deadline = Date.now() + 400_000;
  while (Date.now() < deadline) {
    const value = await look();
    if (value) return value;
    await sleep(everyMs);
  }
  throw new Error(`This never came true: ${String(look)}`);
}
