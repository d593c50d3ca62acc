import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Client } from "../src/client/index.ts";
import { openFullWorkspace, TASK } from "./calls.ts";
import { type Figure, inParallel, inTurns } from "./figure.ts";
import { withLocalServer } from "./local-server.ts";
import { copyOf, multiplyTasks } from "./multiply.ts";
import { lightly, linkPlayedMachine } from "./played-machine.ts";

const TASKS = 1_000;
const ROUNDS = 300;

/** Half the tasks stay queued, and half are dropped. */
async function fill(server: Client) {
  const { owner } = await openFullWorkspace(server);
  const ids: string[] = [];
  await inParallel(TASKS, 16, async (index) => {
    const { task } = await owner.call("start_task", TASK);
    if (index % 2 === 1) await owner.call("drop", { task: task.id, reason: "Enough" });
    ids.push(task.id);
  });
  return { ids, workspace: owner.options.workspace };
}

async function callsOn(server: Client, ids: readonly string[], copies: number) {
  const owner = lightly(server);
  const machine = await linkPlayedMachine(owner, "another", 0);
  let reads = 0;
  const anyTask = () => copyOf(ids[(++reads * 7) % TASKS] ?? "", reads % copies);
  return {
    sync_machine: () => machine.sync([]),
    get_task: () => owner.call("get_task", { task: anyTask() }),
    list_tasks: () => owner.call("list_tasks", {}),
    start_task: () => owner.call("start_task", TASK),
  };
}

async function compare(many: Client, few: Client, ids: readonly string[]): Promise<Figure[]> {
  const [large, small] = [await callsOn(many, ids, 100), await callsOn(few, ids, 1)];
  const figures: Figure[] = [];
  for (const name of ["sync_machine", "get_task", "list_tasks", "start_task"] as const) {
    const [value = 0, floor] = await inTurns(ROUNDS, large[name], small[name]);
    figures.push({
      name: `${name} among 100,000 tasks, against 1,000`,
      unit: "ms",
      value,
      floor,
      at_most: 1.5,
    });
  }
  return figures;
}

export async function measureScale(program: string): Promise<Figure[]> {
  const root = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  const [small, large] = [join(root, "small"), join(root, "large")];
  try {
    const { ids, workspace } = await withLocalServer(program, fill, small);
    cpSync(small, large, { recursive: true });
    await multiplyTasks(large, workspace, TASKS);
    const beside = (many: Client) =>
      withLocalServer(program, (few) => compare(many, few, ids), small);
    return await withLocalServer(program, beside, large);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
