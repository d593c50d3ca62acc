// Photographs every page of the dashboard into .reports/screenshots, and renews the README's two.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { ROOT } from "./root.js";

const FOLDER = ".reports/screenshots";
const IN_README = { "needs-you.png": "home-light.png", "task.png": "task-dark.png" };

process.chdir(ROOT);
const { status } = spawnSync(
  process.execPath,
  ["scripts/test.js", "test/dashboard/pages.test.ts"],
  {
    stdio: "inherit",
    env: { ...process.env, SLUICE_SCREENSHOTS: FOLDER },
  },
);
if (status !== 0) process.exit(1);

mkdirSync("docs/images", { recursive: true });
for (const [name, taken] of Object.entries(IN_README)) {
  copyFileSync(`${FOLDER}/${taken}`, `docs/images/${name}`);
}
