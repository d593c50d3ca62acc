// npm runs this before it packs the package, and when it installs it from a git URL.
import { existsSync } from "node:fs";
import { ROOT } from "./root.js";
import { buildIfStale, installPackages } from "./setup.js";

process.chdir(ROOT);
if (process.env.npm_command !== "ci" && !process.env.SLUICE_SETTING_UP) {
  // A global install from a git URL comes here without the tools that build.
  if (!existsSync("node_modules/esbuild")) installPackages(".", "Installing the build's tools");
  buildIfStale();
}
