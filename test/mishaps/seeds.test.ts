import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inventStory, isHarmless } from "./invent.ts";
import { shrink } from "./shrink.ts";
import { createStage, type Stage } from "./stage.ts";
import { asTest, type Step } from "./steps.ts";
import { explain, type Violation } from "./violation.ts";

/** `npm run simulate -- git` sets this. */
const {
  seeds = [1, 5, 11, 24, 31, 34],
  parallel = 1,
  harmless = false,
  shrinks = false,
  report,
} = JSON.parse(process.env.SLUICE_TEST_MISHAPS ?? "{}");

const TIMEOUT_MS = seeds.length * (shrinks ? 30 : 2) * 60_000;

async function shrunkTest(stage: Stage, seed: number, steps: Step[], { rule }: Violation) {
  const fails = async (fewer: Step[]) =>
    (await stage.play(fewer)).violations.some((violation) => violation.rule === rule);
  return asTest(`seed ${seed}: ${rule}`, await shrink(steps, fails));
}

async function playSeed(stage: Stage, seed: number) {
  const steps = inventStory(seed).filter((step) => !harmless || isHarmless(step));
  const began = performance.now();
  const { violations, landings, diary } = await stage.play(steps);
  const seconds = ((performance.now() - began) / 1_000).toFixed(1);

  const verdict = violations.length === 0 ? "passed" : "FAILED";
  const text = [
    `Seed ${seed} ${verdict}: ${steps.length} steps, ${landings} landed, ${seconds} s`,
    ...violations.map((violation) => `  ${explain(violation)}`),
    ...(violations.length > 0 && (!report || seeds.length === 1) ? [diary] : []),
    ...(shrinks && violations[0] ? [await shrunkTest(stage, seed, steps, violations[0])] : []),
  ].join("\n");
  const result = { seed, hasFailed: violations.length > 0, landings, text };
  if (report) {
    process.stdout.write(`${text}\n`);
    appendFileSync(report, `${JSON.stringify(result)}\n`);
  }
  return result;
}

test("what lands was judged, no work is lost, and no task is stuck", {
  timeout: TIMEOUT_MS,
}, async () => {
  const waiting = [...seeds];
  const results: Awaited<ReturnType<typeof playSeed>>[] = [];
  async function playInTurn() {
    const stage = createStage();
    while (waiting.length > 0) results.push(await playSeed(stage, waiting.shift()));
  }
  await Promise.all(Array.from({ length: parallel }, playInTurn));
  if (report) return;

  expect(results.filter(({ hasFailed }) => hasFailed).map(({ text }) => text)).toEqual([]);
  // Stories in which nothing lands would pass too.
  expect(results.reduce((sum, { landings }) => sum + landings, 0)).toBeGreaterThan(seeds.length);
});
