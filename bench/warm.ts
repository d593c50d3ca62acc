import { join } from "node:path";
import { sizeOf } from "../src/host/disk/trees.ts";
import { type Figure, until } from "./figure.ts";
import { median } from "./local-server.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

const PACKAGES = 1_000;
const FILES_EACH = 30;
const WAITING = 30;

/** Signals that it runs, and writes packages of source-sized files. */
const INSTALL = `echo > "$HOME/signals/installed"; node -e '
  const fs = require("node:fs");
  for (let each = 0; each < ${PACKAGES}; each++) {
    const folder = "node_modules/package-" + each;
    fs.mkdirSync(folder, { recursive: true });
    for (let file = 0; file < ${FILES_EACH}; file++) fs.writeFileSync(folder + "/" + file + ".js", "exports.a = 1;".repeat(200));
  }'`;
const CHECK = `test -s node_modules/package-${PACKAGES - 1}/${FILES_EACH - 1}.js`;

export function measureWarmTasks(program: string): Promise<Figure[]> {
  return withWorkbench(program, async (bench) => {
    const { owner } = bench;
    await bench.addProject("warm", 100);
    await owner.call("update_project", { project: "warm", install: INSTALL, check: CHECK });
    const installs = await countInstalls(bench);
    await owner.call("update_project", { project: "warm", merge: "manual" });
    await bench.settle();
    await bench.run(process.execPath, program, "gc");

    await startWaiting(bench, 1);
    const one = await measureDisk(bench);
    const starts: number[] = [];
    for (let count = 2; count <= WAITING; count++) starts.push(await startWaiting(bench, count));
    const files = (PACKAGES * FILES_EACH).toLocaleString("en");
    return [
      {
        name: "Installs for six tasks and two lockfiles",
        unit: "runs",
        value: installs,
        at_most: 2,
      },
      {
        name: `start_task until the agent runs, ${files} installed files`,
        unit: "ms",
        value: median(starts),
        at_most: 2_000,
      },
      {
        name: `The disk that ${WAITING} waiting tasks take, against one`,
        unit: "MB",
        value: await measureDisk(bench),
        floor: one,
        at_most: 2,
      },
    ];
  });
}

async function countInstalls({ owner, installs }: Workbench): Promise<number> {
  const models = ["agent", "agent", "upgrader", "agent", "agent", "agent"];
  for (const [index, model] of models.entries())
    await owner.call("start_task", {
      project: "warm",
      name: `six-${index}`,
      prompt: "Work",
      model,
    });
  await until(
    async () =>
      (await owner.call("list_tasks", { state: "merged" })).tasks.length === models.length,
    200,
  );
  return installs();
}

/** Gives the time until its agent ran, once it waits for approval. */
async function startWaiting(bench: Workbench, count: number): Promise<number> {
  const { owner } = bench;
  const [ms] = await bench.untilAgentRuns(() =>
    owner.call("start_task", { project: "warm", name: `waiting-${count}`, prompt: "Work" }),
  );
  await until(async () => (await owner.call("list_asks", {})).asks.length === count);
  return ms;
}

async function measureDisk(bench: Workbench): Promise<number> {
  await bench.settle(["work/scratch"]);
  const sizes = await Promise.all(["host", "work"].map((name) => sizeOf(join(bench.home, name))));
  return sizes.reduce((sum, bytes) => sum + bytes) / 1e6;
}
