import { setTimeout as sleep } from "node:timers/promises";
import { type Figure, timed, until } from "./figure.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

const TASKS = 16;
const BAD = 11;
const CHECK_SECONDS = 6;
/** Every check signals as an install would, so that the runs are counted. */
const CHECK = `echo > "$HOME/signals/installed"; sleep ${CHECK_SECONDS}; ! test -e forbids -a -e bad-${BAD}.txt`;

export function measureTrains(program: string): Promise<Figure[]> {
  return withWorkbench(program, async (bench) => {
    const repo = await bench.addProject("train", 100);
    await bench.owner.call("update_project", { project: "train", check: CHECK, merge: "manual" });
    const floor = await timed(() => bench.run("sh", "-c", CHECK));
    const { landedMs, checks } = await landAroundCulprit(bench, repo);
    return [
      {
        name: `${TASKS} ready tasks, one bad, until the rest are merged`,
        unit: "ms",
        value: landedMs,
        floor,
        at_most: 4,
      },
      {
        name: "Their checks, until the bad one is blamed too",
        unit: "runs",
        value: checks,
        at_most: 24,
      },
      {
        name: "A task that just missed a train, until it is merged",
        unit: "ms",
        value: await landLatecomer(bench, repo),
        floor,
        at_most: 1.2,
      },
    ];
  });
}

/** Tasks that have passed alone. The base then gains a file, so no candidate is a tree that has passed. */
async function makeReady(
  bench: Workbench,
  repo: string,
  names: readonly string[],
  file: string,
): Promise<void> {
  const { owner } = bench;
  for (const name of names)
    await owner.call("start_task", { project: "train", name, prompt: name });
  await until(async () => (await owner.call("list_asks", {})).asks.length === names.length);
  await bench.run(
    "sh",
    "-ec",
    `git clone -q ${repo} ${file}; cd ${file}; touch ${file}; git add -A; git commit -qm ${file}; git push -q`,
  );
}

function untilMerged({ owner }: Workbench, names: readonly string[]) {
  return until(async () => {
    const { tasks } = await owner.call("list_tasks", { state: "merged" });
    return names.every((name) => tasks.some((task) => task.name === name));
  });
}

async function landAroundCulprit(bench: Workbench, repo: string) {
  const { owner } = bench;
  const names = Array.from(
    { length: TASKS },
    (_, index) => `${index === BAD ? "bad" : "good"}-${index}`,
  );
  await makeReady(bench, repo, names, "forbids");
  await owner.call("pause_workspace", {});
  for (const task of names) await owner.call("arm", { task });
  // Until a host has looked for edits in its worktree, a task is not ready.
  await until(async () =>
    (await owner.call("list_tasks", {})).tasks.every(({ holds }) =>
      holds.every(({ kind }) => kind !== "looking"),
    ),
  );

  const before = bench.installs();
  const landedMs = await timed(async () => {
    await owner.call("resume_workspace", {});
    await untilMerged(
      bench,
      names.filter((_, index) => index !== BAD),
    );
  });
  await until(
    async () => (await owner.call("list_events", { type: "gate_failed" })).events.length > 0,
  );
  const checks = bench.installs() - before;
  await owner.call("drop", { task: `bad-${BAD}`, reason: "It was the culprit." });
  return { landedMs, checks };
}

async function landLatecomer(bench: Workbench, repo: string): Promise<number> {
  await makeReady(bench, repo, ["early", "late"], "newer");
  await bench.owner.call("arm", { task: "early" });
  await sleep(100 * CHECK_SECONDS);
  return timed(async () => {
    await bench.owner.call("arm", { task: "late" });
    await untilMerged(bench, ["late"]);
  });
}
