// npm runs this before it packs the package, and when it installs it from a git URL.
import { existsSync } from "node:fs";
import { ROOT } from "./root.js";
import { buildIfStale, fail, installPackages } from "./setup.js";

const { npm_config_global, npm_config_install_links } = process.env;
if (npm_config_global && !npm_config_install_links && ROOT.includes("git-clone")) {
  // Without it npm links the package to its temporary clone, and then deletes that.
  fail('To install Sluice globally from a git URL, add "--install-links".');
}

process.chdir(ROOT);
if (process.env.npm_command !== "ci" && !process.env.SLUICE_SETTING_UP) {
  // A global install from a git URL comes here without the tools that build.
  if (!existsSync("node_modules/esbuild")) installPackages(".", "Installing the build's tools");
  buildIfStale();
}
