// Which tests may be skipped in CI. Any other skip fails the run.
import { relative } from "node:path";
import { isListed, LONG } from "./long-tests.js";
import { ROOT } from "./root.js";

const NOT_ON_MACOS = [
  ["test/cli/pieces.test.ts", /is installed and removed through systemctl/],
  ["test/e2e/crashes.test.ts", /an agent that prints 1 GB/],
  ["test/e2e/server-damage.test.ts", /a full disk is named/],
  ["test/e2e/what-lands.test.ts", /names that differ only in case/],
  ["test/e2e/sandbox.test.ts", /on Linux/],
  ["test/host/network.test.ts", /on Linux/],
];

/** Every test that vitest's report shows as not run. An unexpected one has no `reason`. */
export function listSkips(report, { platform, runsLong }) {
  const expected = [
    { tests: runsLong ? [] : LONG, reason: "long: set SLUICE_TEST_LONG=1" },
    { tests: platform === "darwin" ? NOT_ON_MACOS : [], reason: "cannot run on macOS" },
  ];
  return (report.testResults ?? []).flatMap(({ name: path, assertionResults }) => {
    const file = relative(ROOT, path);
    return assertionResults
      .filter(({ status }) => status !== "passed" && status !== "failed")
      .map(({ fullName: name }) => {
        const reason = expected.find(({ tests }) => isListed(tests, file, name))?.reason;
        return { file, name, reason };
      });
  });
}
