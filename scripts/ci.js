// Runs every check, even after one fails, and ends with the totals from the test runner's report.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { ROOT } from "./root.js";
import { installPackages } from "./setup.js";
import { listSkips } from "./skips.js";

const REPORT = ".reports/vitest.json";

async function passes(script) {
  const [code] = await once(spawn("npm", ["run", script], { stdio: "inherit" }), "exit");
  return code === 0;
}

async function failing(scripts) {
  const failed = [];
  for (const script of scripts) if (!(await passes(script))) failed.push(script);
  return failed;
}

process.chdir(ROOT);
installPackages(".", "Installing packages");
rmSync(REPORT, { force: true });

// The tests begin by downloading programs, which leaves the cores free for the checks.
const [failedChecks, testsPass] = await Promise.all([
  failing(["lint", "typecheck"]),
  passes("test"),
]);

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
