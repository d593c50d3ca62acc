// What `npm start` and `npm test` need before anything else. Only Node's own modules are used here.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isBuilt } from "./build/stamp.js";

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a step with its output on stderr, which keeps stdout for the program that follows. */
export function step(title, command, args, options = {}) {
  console.error(`${title}…`);
  return spawnSync(command, args, { stdio: ["ignore", 2, 2], ...options }).status === 0;
}

export function installPackages(folder, title) {
  const stamp = join(folder, "node_modules/.lock-digest");
  const lock = readFileSync(join(folder, "package-lock.json"));
  const digest = createHash("sha256").update(lock).digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;

  const verb = existsSync(join(folder, "node_modules")) ? "install" : "ci";
  const flags = [
    "--include=dev",
    "--global=false",
    "--location=project",
    "--no-save",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  if (
    !step(title, "npm", [verb, ...flags], {
      cwd: folder,
      env: { ...process.env, SLUICE_SETTING_UP: "1" },
    })
  ) {
    fail(`"npm ${verb}" failed in ${folder}. Mend what it reports above, then try again.`);
  }
  writeFileSync(stamp, digest);
}

export function buildIfStale() {
  if (isBuilt()) return;
  if (!step("Building", process.execPath, ["scripts/build.js"])) fail("The build failed.");
}
