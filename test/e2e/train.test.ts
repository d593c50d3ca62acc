import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lacksGitea, startGitea } from "../support/gitea.ts";
import { startGitLab } from "../support/gitlab.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

const TASKS = 16;
const BAD = "task-11";

/** Sixteen tasks that have passed alone are armed one by one, after the base gained `files`. */
async function runTrain(start, files) {
  const sandbox = createSandbox();
  const { repo, forge, env } = await start(sandbox);
  const sluice = await startSluice({
    sandbox,
    env,
    profiles: { work: 'echo "$SLUICE_TASK" > "$SLUICE_TASK"' },
  });
  const log = sandbox.write("checks", "");
  // Only a candidate, or the base itself, holds the file `newer`.
  const check = `if [ -e newer ]; then echo >> ${log}; fi; test ! -e forbids-${BAD} || test ! -e ${BAD}`;
  await sluice.addProject({ forge, check, merge: "manual", settle_seconds: 0 }, repo);

  const tasks = [];
  for (let index = 0; index < TASKS; index += 1)
    tasks.push(await sluice.start("work", { name: `task-${index}` }));
  for (const task of tasks) await sluice.ask(task);
  repo.commit({ newer: "", ...files });
  for (const task of tasks) await sluice.call("arm", { task: task.id });
  return { sluice, repo, tasks, checks: () => readFileSync(log, "utf8").length };
}

describe.for([
  {
    name: "plain git",
    start: (sandbox) => ({ repo: createRepository(sandbox) }),
    isSkipped: false,
  },
  { name: "Gitea", start: startGitea, isSkipped: lacksGitea },
  { name: "the GitLab stand-in", start: startGitLab, isSkipped: false },
])("a train on $name", ({ start, isSkipped }) => {
  const it = test.skipIf(isSkipped);

  it("lands sixteen tasks, one commit each, with at most four checks", {
    timeout: 300_000,
  }, async ({ annotate }) => {
    const { sluice, repo, tasks, checks } = await runTrain(start, {});
    for (const task of tasks) await sluice.merged(task, 200_000);
    await annotate(`${checks()} checks`);
    expect(checks()).toBeLessThanOrEqual(4);
    expect(repo.commits()).toHaveLength(2 + TASKS);
  });

  it("finds the one that fails on the new base with at most twelve, and blames no other", {
    timeout: 300_000,
  }, async ({ annotate }) => {
    const { sluice, repo, tasks, checks } = await runTrain(start, { [`forbids-${BAD}`]: "" });
    const bad = tasks.find(({ name }) => name === BAD);
    for (const task of tasks.filter((one) => one !== bad)) await sluice.merged(task, 200_000);
    await annotate(`${checks()} checks`);
    expect(checks()).toBeLessThanOrEqual(12);
    expect(repo.git(`log --format=%H main -- ${BAD}`)).toBe("");
    const { events } = await sluice.call("list_events", { type: "gate_failed" });
    expect(new Set(events.map(({ task }) => task))).toEqual(new Set([bad.id]));
  });
});
