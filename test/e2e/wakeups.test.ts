import { expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

const wake = (prompt: string) =>
  `sluice call schedule_wakeup '${JSON.stringify({ delay_seconds: 60, prompt })}'`;

/** It schedules a wakeup and replaces it, and then writes down each one that it gets. */
const WORK = `if grep -o 'the [a-z]* wakeup' >> woken; then true; else ${wake("the replaced wakeup")}; ${wake("the kept wakeup")}; fi`;

async function startSleeper() {
  const sluice = await startSluice({ profiles: { work: WORK } });
  const repo = await sluice.addProject();
  const task = await sluice.start("work");
  await sluice.waitFor(
    task,
    ({ is_running, holds }) => !is_running && holds.some(({ kind }) => kind === "wakeup"),
  );
  const fired = async () =>
    (await sluice.call("list_events", { type: "wakeup_fired" })).events.length;
  return { sluice, repo, task, fired, dueAt: Date.now() + 60_000 };
}

// The shortest wakeup is a minute, so the two stories share that minute.
test("a wakeup fires once across a restart, and across maintenance, and a replaced one never", async () => {
  const [restarted, maintained] = [await startSleeper(), await startSleeper()];
  await restarted.sluice.server.kill();
  await restarted.sluice.startServer();
  const holder = { holder: "updater" };
  expect(await maintained.sluice.call("acquire_maintenance", holder)).toEqual({
    result: "acquired",
  });

  await until(() => Date.now() > maintained.dueAt + 500, 70_000);
  expect((await maintained.sluice.details(maintained.task)).launches).toHaveLength(1);
  await maintained.sluice.call("release_maintenance", holder);

  for (const { sluice, repo, task, fired } of [restarted, maintained]) {
    await sluice.merged(task);
    expect([repo.read("woken"), await fired()]).toEqual(["the kept wakeup", 1]);
  }
});
