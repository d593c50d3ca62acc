import { availableParallelism } from "node:os";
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

const tests = process.env.SLUICE_TEST_TIER === "quick" ? QUICK_TESTS : EVERY_TEST;

/** With no earlier run to go by, vitest starts small files last, and these would then end alone. */
const SMALL_BUT_SLOW = /\/(seeds|any-input|budgets|wakeups|train|crashes|pages)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SMALL_BUT_SLOW.test(moduleId) ? 0 : 1);
    // A project's files stay together, so that each workerd is started once.
    return (await super.sort(files)).sort(
      (one, other) => one.project.name.localeCompare(other.project.name) || rank(one) - rank(other),
    );
  }
}

export default defineConfig({
  test: {
    silent: "passed-only",
    // Most tests wait on other processes, so even two cores keep four files busy.
    maxWorkers: Math.max(4, availableParallelism() - 1),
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
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
