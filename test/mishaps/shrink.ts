import type { Step } from "./steps.ts";

const MAX_TRIES = 150;

/** The shortest and least hurried story that was found to fail still. */
export async function shrink(steps: Step[], fails: (steps: Step[]) => Promise<boolean>) {
  const tried = new Set<string>();
  let best = steps;

  async function adopt(candidate: Step[]): Promise<boolean> {
    const key = JSON.stringify(candidate);
    if (tried.has(key) || tried.size >= MAX_TRIES || key === JSON.stringify(best)) return false;
    tried.add(key);
    if (!(await fails(candidate))) return false;
    best = candidate;
    return true;
  }

  async function dropRuns(length: number): Promise<void> {
    for (let end = best.length; end > 0; end -= length) {
      await adopt(best.filter((_, index) => index < end - length || index >= end));
    }
  }

  // A story without hurry plays the same each time, which makes every later try reliable.
  await adopt(best.map(({ hurry, ...step }) => step));
  for (const task of new Set(steps.flatMap((step) => ("task" in step ? step.task : [])))) {
    await adopt(best.filter((step) => !("task" in step) || step.task !== task));
  }
  await dropRuns(4);
  for (let before = Infinity; best.length < before; ) {
    before = best.length;
    await dropRuns(1);
  }
  return best;
}
