// `npm start`: installs and builds what is missing, then becomes `sluice up`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./root.js";
import { buildIfStale, fail, installPackages } from "./setup.js";

if (Number.parseInt(process.versions.node, 10) < 20) {
  fail(`Sluice needs Node 20 or later, and this is ${process.version}.`);
}

process.chdir(ROOT);
installPackages(".", "Installing packages");
buildIfStale();

const program = join(ROOT, "dist/sluice.js");
process.argv.splice(1, 1, program, "up", "--sample");
await import(pathToFileURL(program).href);
