import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { measureArrivals } from "./arrivals.ts";
import { measureCalls } from "./calls.ts";
import { measureColdRequests } from "./cold.ts";
import { measureDashboard } from "./dashboard.ts";
import { measureEveryday } from "./everyday.ts";
import { type Figure, isMet, medianFigures, scoreOf } from "./figure.ts";
import { measureFleet } from "./fleet.ts";
import { measureHistory } from "./history.ts";
import { measureLargeChanges } from "./large-change.ts";
import { measurePackets } from "./packets.ts";
import { measureScale } from "./scale.ts";
import { measureSearch } from "./search.ts";
import { HEADING, rowOf } from "./table.ts";
import { measureTasks } from "./tasks.ts";
import { measureTrains } from "./train.ts";

import { measureWarmTasks } from "./warm.ts";

const PROGRAM = resolve("dist/sluice.js");
const REPORT = ".reports/bench.json";

const PARTS: Record<string, (program: string) => Promise<Figure[]>> = {
  tasks: measureTasks,
  train: measureTrains,
  arrivals: measureArrivals,
  history: (program) => measureHistory(program, values),
  warm: measureWarmTasks,
  everyday: measureEveryday,
  large: measureLargeChanges,
  calls: measureCalls,
  cold: measureColdRequests,
  scale: measureScale,
  fleet: measureFleet,
  packets: measurePackets,
  search: measureSearch,
  dashboard: measureDashboard,
};

const { positionals: chosen, values } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "1" },
    repo: { type: "string" },
    chain: { type: "boolean" },
    install: { type: "string", default: "npm ci --no-audit" },
    check: { type: "string", default: "npm test" },
  },
});
const runs = Number(values.runs);
if (chosen.some((name) => !Object.hasOwn(PARTS, name)) || !Number.isInteger(runs) || runs < 1) {
  console.error(
    `Usage: npm run bench -- [--runs N] [--repo PATH --install COMMAND --check COMMAND [--chain]] [${Object.keys(PARTS).join(" | ")}]...`,
  );
  process.exit(2);
}

async function run(): Promise<Figure[]> {
  const began = performance.now();
  const figures: Figure[] = [];
  console.log(HEADING);
  for (const [name, measure] of Object.entries(PARTS)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    for (const figure of await measure(PROGRAM)) {
      console.log(rowOf(figure));
      figures.push(figure);
    }
  }
  console.log(`\nThat took ${Math.round((performance.now() - began) / 1_000)} s.\n`);
  return figures;
}

const machine = {
  cpu: cpus()[0]?.model,
  cores: availableParallelism(),
  load: loadavg()[0],
  node: process.version,
};
console.log(
  `${machine.cores} × ${machine.cpu}, load ${machine.load?.toFixed(1)}, Node ${machine.node}\n`,
);

const taken: Figure[][] = [];
while (taken.length < runs) taken.push(await run());
const medians = medianFigures(taken);
if (runs > 1)
  console.log([`The median of ${runs} runs:`, HEADING, ...medians.map(rowOf), ""].join("\n"));

const figures = medians.map((figure) => ({
  ...figure,
  score: scoreOf(figure),
  is_met: isMet(figure),
}));
mkdirSync(".reports", { recursive: true });
writeFileSync(REPORT, `${JSON.stringify({ machine, figures, runs: taken }, null, 2)}\n`);
console.log(`The figures are in ${REPORT}.`);
