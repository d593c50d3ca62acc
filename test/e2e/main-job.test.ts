import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doMainJob, repairAndMerge } from "../support/main-job.ts";
import { createSandbox, ROOT } from "../support/sandbox.ts";

test("Claude Code's first commit fails the check, and its second is reviewed and merged", () =>
  doMainJob({ sandbox: createSandbox() }));

test("the same happens in a clone of Sluice itself", { timeout: 900_000 }, async () => {
  const sandbox = createSandbox();
  sandbox.sh(`git clone -q --no-local '${ROOT}' clone; git -C clone remote remove origin`);
  const npm = ["registry", "cache"].map(
    (name) => `${name}=${process.env[`npm_config_${name}`] ?? ""}`,
  );
  writeFileSync(
    join(sandbox.env.HOME, ".npmrc"),
    npm.filter((line) => !line.endsWith("=")).join("\n"),
  );

  const right = "export const WEEK_IN_MS: number = 7 * DAY_MS;";
  const story = {
    init: [
      "--setup",
      "npm ci --no-audit --no-fund --prefer-offline",
      "--check",
      "npm run typecheck",
    ],
    file: "src/contract/limits.ts",
    wrong: "export const WEEK_IN_MS: string = 7 * DAY_MS;",
    complaint: "TS2322",
    right,
  };
  await repairAndMerge({ sandbox }, join(sandbox.root, "clone"), story);
  expect(sandbox.sh(`git show HEAD:${story.file} | tail -n 1`, join(sandbox.root, "clone"))).toBe(
    right,
  );
});
