import type { Output, Task } from "../../client/index.ts";
import { pullName, short } from "../../contract/words.ts";
import { command, flag, list, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { lines, table } from "../terminal/layout.ts";
import { bold, dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { stateLabel, taskNote } from "../views/task.ts";
import { adviseIfMovedOn, seenCommit } from "./approving.ts";
import { currentProject } from "./current-project.ts";
import { report } from "./live.ts";
import { PROJECT, WATCH } from "./parameters.ts";

const STACK = {
  id: option(text, "id", "a stack (default: the project's newest)"),
  project: PROJECT,
};

function stackTree({ stack }: Output<"stack">): string {
  const rows = stack.items.map(({ depth, title, task }) => [
    `${depth > 0 ? dim(`${"  ".repeat(depth - 1)}└ `) : ""}${title}`,
    task ? stateLabel(task) : "",
    dim(task?.head ? short(task.head) : ""),
    dim(task?.pull ? pullName(task.pull) : ""),
    task ? taskNote(task) : "",
  ]);
  const progress = `${stack.state}, ${stack.merged} of ${stack.items.length} merged`;
  return lines(`${bold(`Stack ${stack.id ?? "plan"}`)}  ${dim(progress)}`, table(rows));
}

function openTasks({ stack }: Output<"stack">): Task[] {
  return stack.items.flatMap(({ task }) => (task?.ended_at === null ? task : []));
}

async function land(id: string, given: string[] | undefined): Promise<void> {
  const tasks = openTasks(await call("stack_status", { id }));
  const shas = given ?? tasks.flatMap((task) => seenCommit(task.id, task.head) ?? []);
  await act("land", { id, shas }, (result) =>
    lines(done(`Approved ${shas.map(short).join(", ")}.`), stackTree(result)),
  ).catch(adviseIfMovedOn);
}

async function chooseStack(id: string | undefined, project: string | undefined): Promise<string> {
  if (id !== undefined) return id;
  const [newest] = (await call("list_cards", { project: await currentProject(project) })).stacks;
  if (newest === undefined)
    throw new UserError('This project has no stack. Run "sluice stack start".');
  return newest;
}

export const stack = {
  name: "stack",
  summary: "Run a board's cards as stacked tasks, and land them bottom up",
  commands: [
    command({
      name: "status",
      summary: "Show a stack",
      parameters: { ...STACK, watch: WATCH },
      async run({ id, project, watch }) {
        const input = { id: await chooseStack(id, project) };
        await report(watch, {
          read: () => call("stack_status", input),
          render: stackTree,
          shown: (status) => openTasks(status).map(({ id, head }) => ({ task: id, sha: head })),
          isFinal: ({ stack }) => stack.state === "ended",
        });
      },
    }),
    command({
      name: "start",
      summary: "Make each open card a task",
      parameters: { project: PROJECT, plan_only: flag("only show the tree") },
      run: async ({ project, plan_only }) =>
        act("stack", { target: await currentProject(project), plan_only }, stackTree),
    }),
    command({
      name: "land",
      summary: "Merge a stack whose items all pass",
      parameters: {
        ...STACK,
        sha: list(text, "commit", "an item's commit to approve (default: those last shown)"),
      },
      run: async ({ id, project, sha }) => land(await chooseStack(id, project), sha),
    }),
  ],
};
