import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const EVERY_TEST = {
  workerd: ["test/{workspace,worker,simulation}/**/*.test.ts"],
  node: ["test/**/*.test.ts"],
};

/** These call the code directly. The other folders start the built program, or play many seeds. */
const QUICK_TESTS = {
  workerd: ["test/{workspace,worker}/**/*.test.ts"],
  node: ["test/*.test.ts", "test/packets/**/*.test.ts"],
};

const isQuick = process.env.SLUICE_TEST_TIER === "quick";
const tests = isQuick ? QUICK_TESTS : EVERY_TEST;

/** With no earlier run to go by, vitest starts small files last, and slow ones would end alone. */
const SLOW = [
  "any-input",
  "budgets",
  "crashes",
  "drivers",
  "every-control",
  "fleet",
  "forge-contract",
  "free-plan",
  "package",
  "pages",
  "pull-requests",
  "real-agents",
  "real-repositories",
  "seeds",
  "server-damage",
  "train",
  "wakeups",
];

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) =>
      SLOW.includes(basename(moduleId, ".test.ts")) ? 0 : 1;
    // A project's files stay together, so that each workerd is started once. Node's go last, since
    // its many short files fill the end of the run.
    return (await super.sort(files)).sort(
      (one, other) => other.project.name.localeCompare(one.project.name) || rank(one) - rank(other),
    );
  }
}

export default defineConfig({
  test: {
    silent: "passed-only",
    // Many tests wait on a timer, a forge or a browser, so it takes six files to keep two cores busy.
    maxWorkers: Math.max(isQuick ? 4 : 6, availableParallelism() - 1),
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        plugins: [
          cloudflareTest({
            wrangler: { configPath: "./wrangler.toml" },
            miniflare: {
              bindings: {
                SLUICE_SECRET: "the-owner-secret-of-the-test-deployment",
              },
            },
          }),
        ],
        test: { name: "workers", include: tests.workerd, isolate: false, testTimeout: 120_000 },
      },
      {
        test: {
          name: "node",
          include: tests.node,
          exclude: [...EVERY_TEST.workerd, "**/node_modules/**"],
          // A new process for each file would load the contract, Playwright and the rest again.
          isolate: false,
          setupFiles: ["test/support/setup.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
