import { availableParallelism } from "node:os";
import { cloudflareTest } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

const IN_WORKERD = ["test/{workspace,worker,simulation}/**/*.test.ts"];

export default defineConfig({
  test: {
    silent: "passed-only",
    // Most tests wait on other processes, so even two cores keep three files busy.
    maxWorkers: Math.max(3, availableParallelism() - 1),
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
        test: { name: "workers", include: IN_WORKERD, isolate: false, testTimeout: 120_000 },
      },
      {
        test: {
          name: "node",
          include: ["test/**/*.test.ts"],
          exclude: [...IN_WORKERD, "**/node_modules/**"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
