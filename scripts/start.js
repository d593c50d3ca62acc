// `npm start`: installs and builds what is missing, then becomes `sluice up`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./root.js";
import { buildIfStale, fail, installPackages } from "./setup.js";

// Vite, which builds the dashboard, sets these bounds.
const [major, minor] = process.versions.node.split(".").map(Number);
if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
  fail(`Sluice needs Node 20.19, or 22.12 or later, and this is ${process.version}.`);
}

process.chdir(ROOT);
installPackages(".", "Installing packages");
buildIfStale();

const program = join(ROOT, "dist/sluice.js");
process.argv.splice(1, 1, program, "up", "--sample");
await import(pathToFileURL(program).href);
