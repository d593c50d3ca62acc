// Runs every check, even after one fails, and ends with the totals from the test runner's report.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { ROOT } from "./root.js";
import { installPackages } from "./setup.js";
import { listSkips } from "./skips.js";

const REPORT = ".reports/vitest.json";

const passes = (script) => spawnSync("npm", ["run", script], { stdio: "inherit" }).status === 0;

process.chdir(ROOT);
installPackages(".", "Installing packages");
rmSync(REPORT, { force: true });

const failedChecks = ["lint", "typecheck"].filter((script) => !passes(script));
const testsPass = passes("test");

const report = existsSync(REPORT) ? JSON.parse(readFileSync(REPORT, "utf8")) : {};
// A run can fail with no failed test, as when a file does not load. That counts as one.
const failedTests = Math.max(report.numFailedTests ?? 0, testsPass ? 0 : 1);
const skips = listSkips(report, {
  platform: process.platform,
  runsLong: Boolean(process.env.SLUICE_TEST_LONG),
});
const failed = failedChecks.length + failedTests + skips.filter(({ reason }) => !reason).length;

for (const { file, name, reason = "not expected, so it counts as failed" } of skips) {
  console.log(`Skipped (${reason}): ${file} > ${name}`);
}
for (const script of failedChecks) console.log(`npm run ${script} failed`);
console.log(`${report.numPassedTests ?? 0} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
