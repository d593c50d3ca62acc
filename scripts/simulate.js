// `npm run simulate [-- SEEDS]`: the long simulation, on bare workerd.
// `npm run simulate -- git [SEEDS] [--shrink] [--harmless] [--parallel N]`: mishaps on real git.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "./root.js";
import { installPackages } from "./setup.js";

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function requireRange(seeds) {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(seeds) ?? [];
  if (!(Number(first) <= Number(last))) refuse("Give one seed, or a range such as 1-10000.");
  return [Number(first), Number(last)];
}

async function simulateModel(folder, [seeds = "1-10000"]) {
  requireRange(seeds);
  installPackages(".", "Installing packages");
  const { build } = await import("esbuild");
  const { FOR_WORKERD } = await import("./build/worker.js");

  mkdirSync(join(folder, "data"));
  writeFileSync(join(folder, "config.capnp"), workerdConfig(seeds));
  await build({ ...FOR_WORKERD, entryPoints: ["test/simulation/worker.ts"], outdir: folder });

  const workerd = createRequire(import.meta.url)("workerd").default;
  return spawnSync(workerd, ["test", "config.capnp"], { cwd: folder, stdio: "inherit" }).status;
}

function workerdConfig(seeds) {
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "data", disk = (path = "data", writable = true)),
  (name = "simulation", worker = (
    modules = [(name = "worker.js", esModule = embed "worker.js")],
    compatibilityDate = "2026-08-01",
    compatibilityFlags = ["nodejs_compat"],
    durableObjectStorage = (localDisk = "data"),
    durableObjectNamespaces = [(className = "Simulation", uniqueKey = "simulation", enableSql = true)],
    bindings = [(name = "SIMULATIONS", durableObjectNamespace = "Simulation"), (name = "SEEDS", text = "${seeds}")],
  )),
]);
`;
}

function readMishapOptions(args) {
  const flag = { type: "boolean", default: false };
  const options = { shrink: flag, harmless: flag, parallel: { type: "string", default: "2" } };
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

function simulateMishaps(folder, args) {
  const { values, positionals } = readMishapOptions(args);
  const seeds = (positionals.length > 0 ? positionals : ["1-300"])
    .map(requireRange)
    .flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, at) => first + at));
  if (!/^[1-9]\d*$/.test(values.parallel))
    refuse("--parallel is how many seeds run at once, such as 2.");

  const report = join(folder, "report.ndjson");
  writeFileSync(report, "");
  const { shrink: shrinks, harmless, parallel } = values;
  const run = JSON.stringify({ seeds, parallel: Number(parallel), harmless, shrinks, report });
  const { status } = spawnSync(process.execPath, ["scripts/test.js", "test/mishaps/seeds"], {
    stdio: "inherit",
    env: { ...process.env, SLUICE_TEST_LONG: "1", SLUICE_TEST_MISHAPS: run },
  });

  const lines = readFileSync(report, "utf8").split("\n").filter(Boolean);
  const results = lines.map((line) => JSON.parse(line));
  const failed = results.filter(({ hasFailed }) => hasFailed).sort((a, b) => a.seed - b.seed);
  const landings = results.reduce((sum, result) => sum + result.landings, 0);
  for (const { text } of failed) console.log(text);
  console.log(`${results.length} seeds, ${landings} landings, ${failed.length} failed.`);
  return failed.length > 0 ? 1 : status;
}

process.chdir(ROOT);
const folder = mkdtempSync(join(tmpdir(), "sluice-simulation-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const args = process.argv.slice(2);
const status =
  args[0] === "git" ? simulateMishaps(folder, args.slice(1)) : await simulateModel(folder, args);
process.exit(status ?? 1);
