// Writes dist/: the program, the supervisor, the Worker, the dashboard and the typed client.
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { buildClient } from "./build/client.js";
import { buildDashboard } from "./build/dashboard.js";
import { buildProgram } from "./build/program.js";
import { buildWorker } from "./build/worker.js";
import { BUILD_STAMP, sourceDigest } from "./build/stamp.js";
import { ROOT } from "./root.js";

const { values } = parseArgs({ options: { "no-dashboard": { type: "boolean" } } });

process.chdir(ROOT);
const digest = sourceDigest();
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/bin", { recursive: true });
symlinkSync("../sluice.js", "dist/bin/sluice");
cpSync("sample", "dist/sample", { recursive: true });

const { version, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const { wrangler } = devDependencies;
writeFileSync("dist/build.json", JSON.stringify({ version, digest, wrangler }));

await Promise.all([buildProgram(), buildWorker()]);
if (!values["no-dashboard"]) {
  await Promise.all([buildDashboard(), buildClient()]);
  writeFileSync(BUILD_STAMP, digest);
}
