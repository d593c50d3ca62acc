// `npm test`: installs what is missing, builds, and runs vitest with the arguments after `--`.
// `npm run test:quick` passes --quick, and installs none of the programs that other tests drive.
import { spawnSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { onMemoryDisk } from "./memory-disk.js";
import { ROOT } from "./root.js";
import { buildIfStale, installPackages } from "./setup.js";
import { provideModernNode, provideTestPrograms } from "./tools.js";

const isQuick = process.argv[2] === "--quick";
const given = process.argv.slice(isQuick ? 3 : 2);

process.chdir(ROOT);
installPackages(".", "Installing packages");
const node = provideModernNode();
if (!isQuick) {
  installPackages("test/agents", "Installing the agent programs that the tests drive");
  provideTestPrograms();
  buildIfStale();
}

const reporters = ["--reporter=default", "--reporter=json", "--outputFile=.reports/vitest.json"];
const [program, ...args] = [...onMemoryDisk(), node, "node_modules/vitest/vitest.mjs", "run"];
const vitest = spawnSync(program, [...args, ...reporters, ...given], {
  stdio: "inherit",
  env: {
    ...process.env,
    PATH: `${dirname(node)}${delimiter}${process.env.PATH}`,
    // The built program is tested on the user's own Node, however old, not on the runner's.
    SLUICE_TEST_NODE: process.execPath,
    // The path of a socket may have 104 bytes on macOS, and its own temporary folder takes half.
    ...(process.platform === "darwin" && { TMPDIR: "/tmp" }),
    SLUICE_TEST_TIER: isQuick ? "quick" : "all",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
  },
});
process.exit(vitest.status ?? 1);
