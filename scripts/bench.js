// `npm run bench`: builds what is missing, and runs bench/main.ts with the arguments after `--`.
import { spawnSync } from "node:child_process";
import { ROOT } from "./root.js";
import { buildIfStale, installPackages } from "./setup.js";

const BUNDLE = ".reports/bench.mjs";

process.chdir(ROOT);
installPackages(".", "Installing packages");
buildIfStale();

const { build } = await import("esbuild");
const forNode = { bundle: true, platform: "node", format: "esm", packages: "external" };
await build({ ...forNode, entryPoints: ["bench/main.ts"], outfile: BUNDLE });
const bench = spawnSync(process.execPath, [BUNDLE, ...process.argv.slice(2)], { stdio: "inherit" });
process.exit(bench.status ?? 1);
