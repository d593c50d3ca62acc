import { expect } from "vitest";
import { startModel } from "./model.ts";
import { createRepository } from "./repository.ts";
import { type SluiceOptions, startSluice } from "./sluice.ts";

const PROMPT = "Add a constant for the length of a week";

/** Through the everyday commands: the first commit fails the check, and the second is merged. */
export async function repairAndMerge(options: SluiceOptions, checkout: string, story) {
  const model = await startModel(options.sandbox);
  const sluice = await startSluice({ ...options, profiles: model.profiles });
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
  model.script(
    story.complaint,
    { shell: `perl -ni -e 'print unless eof' ${story.file}` },
    append(story.right),
    {
      say: "Mended.",
    },
  );
  model.script(
    PROMPT,
    append(story.wrong),
    { mcp: "set_status_line", input: { text: "Adding a week" } },
    { say: "Added." },
  );

  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await sluice.cli(args, { cwd: checkout });
    expect({ args, code, stderr }).toEqual({ args, code: 0, stderr: "" });
    return stdout;
  };
  await run("init", ...story.init);
  expect(await run("run", "--watch", PROMPT)).toMatch(
    /set_status_line[^]*failed ci[^]*Mended[^]*✓ review/,
  );
  const [task] = (await sluice.call("list_tasks", {})).tasks;
  expect(await sluice.ask(task)).toMatchObject({ kind: "merge" });
  await run("approve", "--watch");
  expect((await sluice.get(task)).state).toBe("merged");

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

/** The same story for every way of serving a workspace. */
export async function doMainJob(options: SluiceOptions) {
  const files = {
    ".gitignore": "installed\n",
    "time.mjs": "export const DAY_MS = 86_400_000;\n",
    "package.json": JSON.stringify({ scripts: { test: "node time.mjs" } }),
  };
  const repo = createRepository(options.sandbox, { files });
  const right = "export const WEEK_MS = 7 * DAY_MS;";
  await repairAndMerge(options, repo.checkout, {
    init: ["--setup", "touch installed", "--check", "test -e installed && node time.mjs"],
    file: "time.mjs",
    wrong: "export const WEEK_MS = 7 * DAYS;",
    complaint: "DAYS is not defined",
    right,
  });
  expect(repo.read("time.mjs")).toBe(files["time.mjs"] + right);
  expect(repo.commits()).toHaveLength(2);
}
