// `npm run deploy`: installs and builds what is missing, then runs `sluice deploy` on a new enough Node.
import { spawnSync } from "node:child_process";
import { ROOT } from "./root.js";
import { buildIfStale, installPackages } from "./setup.js";
import { provideModernNode } from "./tools.js";

process.chdir(ROOT);
const node = provideModernNode();
installPackages(".", "Installing packages");
buildIfStale();

const args = ["dist/sluice.js", "deploy", ...process.argv.slice(2)];
process.exit(spawnSync(node, args, { stdio: "inherit" }).status ?? 1);
