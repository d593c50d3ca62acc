import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { measureCalls } from "./calls.ts";
import { measureDashboard } from "./dashboard.ts";
import { measureEveryday } from "./everyday.ts";
import { type Figure, isMet, scoreOf } from "./figure.ts";
import { measureFleet } from "./fleet.ts";
import { measurePackets } from "./packets.ts";
import { measureScale } from "./scale.ts";
import { measureSearch } from "./search.ts";
import { measureTasks } from "./tasks.ts";

const PROGRAM = resolve("dist/sluice.js");
const REPORT = ".reports/bench.json";

const PARTS: Record<string, (program: string) => Promise<Figure[]>> = {
  tasks: measureTasks,
  everyday: measureEveryday,
  calls: measureCalls,
  scale: measureScale,
  fleet: measureFleet,
  packets: measurePackets,
  async search(program) {
    const { large_ms: value, small_ms: floor } = await measureSearch(program);
    return [
      {
        name: "Search among 100,000 messages, against 10,000",
        unit: "ms",
        value,
        floor,
        at_most: 3,
      },
    ];
  },
  async dashboard(program) {
    const seen = await measureDashboard(program);
    return [
      {
        name: "A change until the dashboard shows it, against the write",
        unit: "ms",
        value: seen.change_ms,
        floor: seen.write_ms,
        at_most: 10,
      },
      {
        name: "The dashboard's first load, gzipped",
        unit: "KB",
        value: seen.first_load_gzip_bytes / 1_000,
        at_most: 200,
      },
      {
        name: "Elements in a list of 10,000 tasks",
        unit: "nodes",
        value: seen.list_nodes,
        at_most: 2_000,
      },
      {
        name: "Elements in a transcript of 20,000 items",
        unit: "nodes",
        value: seen.transcript_nodes,
        at_most: 2_000,
      },
    ];
  },
};

function describe(figure: Figure): string {
  const { name, unit, value, floor, at_most, at_least } = figure;
  const amount = (number: number) =>
    `${number < 100 ? number.toPrecision(3) : Math.round(number)} ${unit}`;
  const bound = at_most ?? at_least;
  const target =
    bound === undefined ? "" : `${at_most === undefined ? "≥" : "≤"} ${Number(bound.toFixed(2))}`;
  const cells = [
    amount(value),
    floor ? amount(floor) : "",
    floor ? scoreOf(figure).toFixed(2) : "",
    target,
  ];
  return `${name.padEnd(62)}${cells.map((cell) => cell.padStart(12)).join("")}${isMet(figure) ? "" : "  missed"}`;
}

const { positionals: chosen } = parseArgs({ allowPositionals: true });
if (chosen.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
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
console.log(
  "".padEnd(62) +
    ["Sluice", "Floor", "Ratio", "Target"].map((title) => title.padStart(12)).join(""),
);

const figures: Figure[] = [];
for (const [name, measure] of Object.entries(PARTS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  for (const figure of await measure(PROGRAM)) {
    console.log(describe(figure));
    figures.push(figure);
  }
}
mkdirSync(".reports", { recursive: true });
const rows = figures.map((figure) => ({
  ...figure,
  score: scoreOf(figure),
  is_met: isMet(figure),
}));
writeFileSync(REPORT, `${JSON.stringify({ machine, figures: rows }, null, 2)}\n`);
console.log(`\nThe figures are in ${REPORT}.`);
