import { type Figure, scoreOf, timed, until } from "./figure.ts";
import { median } from "./local-server.ts";
import { AGENT, twinOf, type Workbench, withWorkbench } from "./workbench.ts";

const MANY = 100;

/** What one would do by hand: clone, edit, commit, check on a clean checkout, and push. */
function script(repo: string, name: string): string {
  return `git clone -q ${twinOf(repo)} floor/${name}; cd floor/${name}
    SLUICE_TASK=${name} sh -c '${AGENT}'
    git add -A; git commit -qm ${name}
    git clone -q . ../${name}-check; (cd ../${name}-check; sh -c true)
    git push -q origin HEAD:main`;
}

export function measureTasks(program: string): Promise<Figure[]> {
  return withWorkbench(program, async (bench) => {
    const small = await bench.addProject("small", 1_000);
    const large = await bench.addProject("large", 10_000);
    const [start, merge] = await timeOneTask(bench, "small", small, 11);
    const [largeStart, largeMerge] = await timeOneTask(bench, "large", large, 5);
    return [
      { ...start, name: "start_task until the agent runs, 1,000 files", at_most: 2 },
      { ...merge, name: "start_task until merged, 1,000 files", at_most: 3 },
      {
        ...largeStart,
        name: "start_task until the agent runs, 10,000 files",
        at_most: scoreOf(start),
      },
      { ...largeMerge, name: "start_task until merged, 10,000 files", at_most: scoreOf(merge) },
      await timeManyTasks(bench, small),
    ];
  });
}

async function timeOneTask(bench: Workbench, project: string, repo: string, rounds: number) {
  const { owner } = bench;
  const samples: Record<"start" | "merge" | "floorStart" | "floorMerge", number>[] = [];
  for (let round = 0; round < rounds; round += 1) {
    const name = `${project}-${round}`;
    const began = Date.now();
    const [start, { task }] = await bench.untilAgentRuns(() =>
      owner.call("start_task", { project, name, prompt: name }),
    );
    const endedAt = await until(
      async () => (await owner.call("get_task", { task: task.id })).task.ended_at,
      200,
    );
    if ((await owner.call("get_task", { task: task.id })).task.state !== "merged")
      throw new Error(`${name} did not merge.`);
    await bench.settle();

    const byHand = () => timed(() => bench.run("sh", "-ec", script(repo, `floor-${name}`)));
    const [floorStart, floorMerge] = await bench.untilAgentRuns(byHand);
    // Sluice removes its folders too, and on some file systems that slows the next checkout.
    await bench.run("rm", "-rf", "floor");
    await bench.settle();
    samples.push({ start, merge: endedAt - began, floorStart, floorMerge });
  }
  const middle = (key: keyof (typeof samples)[number]) =>
    median(samples.map((sample) => sample[key]));
  return [
    { name: "", unit: "ms", value: middle("start"), floor: middle("floorStart") },
    { name: "", unit: "ms", value: middle("merge"), floor: middle("floorMerge") },
  ] as const;
}

async function timeManyTasks(bench: Workbench, repo: string): Promise<Figure> {
  const { owner } = bench;
  const names = Array.from({ length: MANY }, (_, index) => `many-${index}`);
  // Half of the floor comes before and half after, so that a machine's drift falls on both.
  const floorBefore = await timeByHand(bench, repo, names.slice(0, MANY / 2));
  const value = await timed(async () => {
    for (const name of names)
      await owner.call("start_task", { project: "small", name, prompt: name });
    await until(
      async () => (await owner.call("list_tasks", { state: "open", limit: 1 })).tasks.length === 0,
      200,
    );
  });
  const { stdout } = await bench.run("git", "-C", repo, "ls-tree", "--name-only", "main");
  if (stdout.match(/^many-/gm)?.length !== MANY) throw new Error("Not every task is on the base.");
  await bench.settle();

  const floor = floorBefore + (await timeByHand(bench, repo, names.slice(MANY / 2)));
  return {
    name: `${MANY} tasks until all are merged, on 8 slots`,
    unit: "ms",
    value,
    floor,
    at_most: 1.5,
  };
}

async function timeByHand(bench: Workbench, repo: string, names: readonly string[]) {
  let totalMs = 0;
  for (const name of names) {
    totalMs += await timed(() => bench.run("sh", "-ec", script(repo, `floor-${name}`)));
    await bench.run("rm", "-rf", "floor");
  }
  return totalMs;
}
