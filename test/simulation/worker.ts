import { DurableObject } from "cloudflare:workers";
import { simulateSeeds } from "./run.ts";
import { simulateLine } from "./trains.ts";

const PER_OBJECT = 250;

export class Simulation extends DurableObject {
  async run(seeds) {
    const { summaries, failures } = await simulateSeeds(this.ctx.storage, seeds);
    const everyFifth = seeds.filter((seed) => seed % 5 === 0);
    failures.push(...(await simulateSeeds(this.ctx.storage, everyFifth, simulateLine)).failures);
    const count = (type) =>
      summaries
        .flatMap(({ events }) => events)
        .reduce((sum, each) => sum + (each.type === type ? each.total : 0), 0);
    return {
      merges: count("task_merged"),
      voids: count("landing_void"),
      failures: failures.map(({ stack, message }) =>
        [message, ...stack.split("\n    at ").slice(1, 5)].join("\n"),
      ),
    };
  }
}

/** `npm run simulate` runs this under `workerd test`, with no test runner in the way. */
export default {
  async test(_controller, env) {
    const [first, last = first] = env.SEEDS.split("-").map(Number);
    const totals = { merges: 0, voids: 0, failed: 0 };
    for (let from = first; from <= last; from += PER_OBJECT) {
      const seeds = Array.from(
        { length: Math.min(PER_OBJECT, last - from + 1) },
        (_, index) => from + index,
      );
      const { merges, voids, failures } = await env.SIMULATIONS.getByName(String(from)).run(seeds);
      for (const failure of failures) console.error(`${failure}\n`);
      Object.assign(totals, {
        merges: totals.merges + merges,
        voids: totals.voids + voids,
        failed: totals.failed + failures.length,
      });
      console.info(
        `Seeds ${first} to ${seeds.at(-1)}: ${totals.merges} merges, ${totals.voids} void landings, ${totals.failed} failed.`,
      );
    }
    if (totals.failed > 0) throw new Error("Run one of them again with: npm run simulate -- SEED");
  },
};
