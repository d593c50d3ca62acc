import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, ROOT, type Sandbox } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

const PROMPT = "Add a constant for the length of a week";

/** Through the everyday commands: the first commit fails the check, and the second is merged. */
async function repairAndMerge(sandbox: Sandbox, checkout: string, story, timeout?: number) {
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, profiles: model.profiles });
  const append = (line: string) => ({
    shell: `echo '${line}' >> ${story.file} && git commit -qam 'Add a week'`,
  });
  model.script(
    "change.diff",
    {
      tool: "Grep",
      input: { pattern: "WEEK", path: ".git/sluice/change.diff", output_mode: "content" },
    },
    { mcp: "submit_review", input: { verdict: "pass" } },
    { say: "It is correct." },
  );
  model.script(story.complaint, { shell: `sed -i '$d' ${story.file}` }, append(story.right), {
    say: "Mended.",
  });
  model.script(
    PROMPT,
    append(story.wrong),
    { mcp: "set_status_line", input: { text: "Adding a week" } },
    { say: "Added." },
  );

  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await sluice.cli([...args, "--json"], { cwd: checkout });
    expect({ code, stderr }).toMatchObject({ code: 0 });
    return JSON.parse(stdout);
  };
  await run("init", ...story.init);
  const { task } = await run("run", PROMPT);
  await sluice.waitFor(task, ({ holds }) => holds.some(({ kind }) => kind === "ask"), timeout);
  expect(await sluice.ask(task)).toMatchObject({ kind: "merge" });
  await run("approve", task.name);
  await sluice.merged(task, timeout);

  const { revisions, launches, receipt } = await sluice.details(task);
  const verdicts = revisions.map(({ gates }) => gates.find(({ gate }) => gate === "ci").verdict);
  expect(verdicts).toEqual(["pass", "fail"]);
  expect(launches.map(({ role }) => role).sort()).toEqual(["reviewer", "worker", "worker"]);
  expect(receipt.usage.cost_usd).toBeGreaterThan(0);

  const resumed = model.requests.find((body) => body.includes(story.complaint));
  expect(resumed).toContain("Added.");
  const review = model.requests.findLast((body) => body.includes("change.diff"));
  expect(review).toContain(`+${story.right}`);
  expect(review).not.toContain("Mended.");
  const transcript = await sluice.transcript(task);
  const call = transcript.find(({ tool }) => tool === "mcp__sluice__set_status_line").call;
  expect(transcript.findLast((item) => item.call === call)).toMatchObject({
    text: expect.stringContaining("Adding a week"),
  });
}

test("Claude Code's first commit fails the check, and its second is reviewed and merged", async () => {
  const sandbox = createSandbox();
  const files = {
    ".gitignore": "installed\n",
    "time.mjs": "export const DAY_MS = 86_400_000;\n",
    "package.json": JSON.stringify({ scripts: { test: "node time.mjs" } }),
  };
  const repo = createRepository(sandbox, { files });
  const right = "export const WEEK_MS = 7 * DAY_MS;";
  await repairAndMerge(sandbox, repo.checkout, {
    init: ["--setup", "touch installed", "--check", "test -e installed && node time.mjs"],
    file: "time.mjs",
    wrong: "export const WEEK_MS = 7 * DAYS;",
    complaint: "DAYS is not defined",
    right,
  });
  expect(repo.read("time.mjs")).toBe(files["time.mjs"] + right);
  expect(repo.commits()).toHaveLength(2);
});

// It installs Sluice's packages five times over, so it runs only when asked for.
test.runIf(process.env.SLUICE_TEST_LONG)(
  "the same happens in a clone of Sluice itself",
  { timeout: 900_000 },
  async () => {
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
    await repairAndMerge(sandbox, join(sandbox.root, "clone"), story, 600_000);
    expect(sandbox.sh(`git show HEAD:${story.file} | tail -n 1`, join(sandbox.root, "clone"))).toBe(
      right,
    );
  },
);
