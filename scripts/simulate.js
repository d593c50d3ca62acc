// `npm run simulate [-- SEED | FIRST-LAST]`: the long simulation, on bare workerd.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./root.js";
import { installPackages } from "./setup.js";

const seeds = process.argv[2] ?? "1-10000";
if (!/^\d+(-\d+)?$/.test(seeds)) {
  console.error("Give one seed, or a range such as 1-10000.");
  process.exit(2);
}

process.chdir(ROOT);
installPackages(".", "Installing packages");
const { build } = await import("esbuild");
const { FOR_WORKERD } = await import("./build/worker.js");

const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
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

const folder = mkdtempSync(join(tmpdir(), "sluice-simulation-"));
mkdirSync(join(folder, "data"));
writeFileSync(join(folder, "config.capnp"), CONFIG);
await build({ ...FOR_WORKERD, entryPoints: ["test/simulation/worker.ts"], outdir: folder });

const workerd = createRequire(import.meta.url)("workerd").default;
const { status } = spawnSync(workerd, ["test", "config.capnp"], { cwd: folder, stdio: "inherit" });
rmSync(folder, { recursive: true });
process.exit(status ?? 1);
