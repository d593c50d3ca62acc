// Writes dist/: the program, the supervisor, the Worker and the dashboard.
import { rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { buildProgram } from "./build/program.js";
import { buildWorker } from "./build/worker.js";
import { BUILD_STAMP, sourceDigest } from "./build/stamp.js";
import { ROOT } from "./root.js";

const { values } = parseArgs({ options: { "no-dashboard": { type: "boolean" } } });

process.chdir(ROOT);
const digest = sourceDigest();
rmSync("dist", { recursive: true, force: true });
await Promise.all([buildProgram(), buildWorker()]);
if (!values["no-dashboard"]) writeFileSync(BUILD_STAMP, digest);
