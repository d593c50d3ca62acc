import { readFileSync } from "node:fs";
import { type Figure, until } from "./figure.ts";
import { withWorkbench } from "./workbench.ts";

const TASKS = 4;

/** Linux alone records the most that a process has ever held. */
export async function measureLargeChanges(program: string): Promise<Figure[]> {
  if (process.platform !== "linux") return [];
  return withWorkbench(program, async (bench) => {
    const { owner, server } = bench;
    await bench.addProject("small", 10);
    for (let index = 0; index < TASKS; index += 1) {
      await owner.call("start_task", {
        project: "small",
        name: `large-${index}`,
        prompt: "Write",
        model: "writer",
      });
    }
    await until(
      async () => (await owner.call("list_tasks", { state: "merged" })).tasks.length === TASKS,
      200,
    );
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"));
    const name = `The host's peak memory while ${TASKS} tasks each add 15 MB of text`;
    return [{ name, unit: "MB", value: Number(peak?.[1]) / 1_024, at_most: 250 }];
  });
}
