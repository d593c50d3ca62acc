import type { Client } from "../src/client/index.ts";
import { openFullWorkspace, TASK } from "./calls.ts";
import { type Figure, inParallel, inTurns } from "./figure.ts";
import { withLocalServer } from "./local-server.ts";

const ROUNDS = 200;
const WARM_UP_ROUNDS = 300;

/** Fills a workspace through its own operations: half the tasks stay queued, and half are dropped. */
async function fill(server: Client, tasks: number) {
  const { owner, machine } = await openFullWorkspace(server);
  let middle = "";
  await inParallel(tasks, 32, async (index) => {
    const { task } = await owner.call("start_task", TASK, { idempotencyKey: null });
    if (index % 2 === 1)
      await owner.call("drop", { task: task.id, reason: "Enough" }, { idempotencyKey: null });
    if (index === tasks / 2) middle = task.id;
  });
  return {
    get_task: () => owner.call("get_task", { task: middle }),
    list_tasks: () => owner.call("list_tasks", {}),
    sync_machine: () => machine.sync([]),
    start_task: () => owner.call("start_task", TASK),
  };
}

export function measureScale(program: string): Promise<Figure[]> {
  return withLocalServer(program, (first) =>
    withLocalServer(program, async (second) => {
      const large = await fill(first, 100_000);
      const small = await fill(second, 1_000);
      const figures: Figure[] = [];
      for (const name of ["sync_machine", "get_task", "list_tasks", "start_task"] as const) {
        if (name !== "start_task") await inTurns(WARM_UP_ROUNDS, large[name], small[name]);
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
    }),
  );
}
