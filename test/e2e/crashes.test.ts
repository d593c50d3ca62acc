import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";
import { peakMegabytes, supervisorPids } from "../support/supervisors.ts";

const TASKS = 50;
const KILLS = Number(process.env.SLUICE_TEST_KILLS ?? 30);
const SEED = Number(process.env.SLUICE_TEST_SEED ?? 1);

/** The seed fixes whom each kill hits and when. What they are doing by then varies. */
function seededRandom(seed: number): () => number {
  let state = seed;
  return () => (state = (state * 48_271 + 11) % 2_147_483_647) / 2_147_483_647;
}

test("fifty tasks land exactly once while the server and the host keep being killed", {
  timeout: 600_000,
}, async () => {
  // A second run would add a second line, which the check refuses.
  const work = 'echo "$SLUICE_TASK" >> "$TMPDIR/runs"; sleep 0.2; echo done >> "$SLUICE_TASK.txt"';
  const check = 'test -z "$(grep -c "" *.txt /dev/null | grep "txt:[^1]")"';
  const sluice = await startSluice({ apart: true, profiles: { work } });
  const repo = await sluice.addProject({ check }, { files: { "first.txt": "done\n" } });
  const random = seededRandom(SEED);

  const tasks = [];
  for (let kill = 1; kill <= KILLS; kill += 1) {
    // Tasks keep arriving, so that every kill finds work under way.
    while (tasks.length < (TASKS * kill) / KILLS) {
      tasks.push(await sluice.start("work", { name: `task-${tasks.length}` }));
    }
    await sleep(random() * 900);
    const victim = random() < 0.5 ? "server" : "host";
    await sluice[victim].kill();
    await (victim === "server" ? sluice.startServer() : sluice.startHost());
  }
  for (const task of tasks) await sluice.merged(task, 240_000);

  const names = tasks.map(({ name }) => name).sort();
  const added = repo.git("log --first-parent --format= --name-only main").split("\n");
  expect(added.sort()).toEqual(["first.txt", ...names.map((name) => `${name}.txt`).sort()]);
  expect(repo.commits()).toHaveLength(TASKS + 1);
  repo.sh(
    `git fetch -q; for sha in $(git rev-list origin/main); do git checkout -q $sha; ${check}; done`,
  );
  const runs = readFileSync(join(sluice.sandbox.env.TMPDIR, "runs"), "utf8");
  expect(runs.trim().split("\n").sort()).toEqual(names);

  await until(() => repo.branches().join() === "main");
  await until(
    () => sluice.sandbox.processes().length === 0 && supervisorPids(sluice.home).length === 0,
  );
});

test("a killed supervisor costs one launch, and the task still merges", async () => {
  const work = "if [ -e first ]; then touch second; else touch first; echo begun; sleep 600; fi";
  const sluice = await startSluice({ profiles: { work } });
  const repo = await sluice.addProject();
  const task = await sluice.start("work");
  await until(async () => (await sluice.transcript(task)).some(({ text }) => text === "begun\n"));
  process.kill(supervisorPids(sluice.home)[0], "SIGKILL");

  await sluice.merged(task);
  expect(repo.files()).toEqual(["README.md", "first", "second"]);
});

test.runIf(process.platform === "linux")(
  "on Linux, an agent that prints 1 GB merges, with host and supervisor under 200 MB",
  async ({ annotate }) => {
    const flood = "yes 'a line of output that goes on for quite a while' | head -c 1000000000";
    const work = `${flood}; touch "$TMPDIR/printed" a; ${waitForFile("../go")}; echo the last words`;
    const sluice = await startSluice({ apart: true, profiles: { work } });
    await sluice.addProject();
    const task = await sluice.start("work");
    await until(() => readFileSync(join(sluice.sandbox.env.TMPDIR, "printed")), 110_000);
    const supervisor = peakMegabytes(supervisorPids(sluice.home)[0]);
    sluice.sandbox.write(join(sluice.worktree(task), "../go"), "");

    await sluice.merged(task);
    const host = peakMegabytes(sluice.host.pid);
    await annotate(
      `Peak memory: supervisor ${Math.round(supervisor)} MB, host ${Math.round(host)} MB`,
    );
    expect(Math.max(supervisor, host)).toBeLessThan(200);
    expect((await sluice.transcript(task)).map(({ text }) => text).join("")).toContain(
      "the last words",
    );
  },
);
