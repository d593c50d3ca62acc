import { type Output, Refusal } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { plural } from "../../contract/words.ts";
import { command } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { indent, lines, paragraphs } from "../terminal/layout.ts";
import { bold, dim, green, typed } from "../terminal/style.ts";
import { gateRow, stateLabel, taskHandle, taskSummary } from "../views/task.ts";
import { REASON, TASK } from "./parameters.ts";

type Attempt = Output<"list_attempts">["attempts"][number];

function attemptCard({ task, model, size, chosen_for }: Attempt): string {
  const facts = [
    model,
    size && `${plural(size.files, "file")}, +${size.lines_added} −${size.lines_removed}`,
    describeCost(task.usage),
  ];
  const proof = task.gates.find(({ gate, verdict }) => gate === "proof" && verdict !== "off");
  return lines(
    `${dim(taskHandle(task))}  ${stateLabel(task)}  ${bold(task.name)}`,
    indent(facts.filter(Boolean).join(" · ")),
    task.gates.length > 0 && indent(gateRow(task.gates)),
    proof && indent(proof.reason),
    chosen_for && indent(`${green("Chosen.")} ${chosen_for}`),
  );
}

/** The name that was given to `run` belongs to no task, since each attempt adds its number. */
async function anAttemptAt(reference: string): Promise<string> {
  const { task } = await call("get_task", { task: reference }).catch((error: unknown) => {
    if (!(error instanceof Refusal) || error.code !== "task_not_found") throw error;
    return call("get_task", { task: `${reference} (1)` }).catch(() => Promise.reject(error));
  });
  return task.id;
}

export const attempts = command({
  name: "attempts",
  summary: "Compare the attempts at a task",
  parameters: { task: TASK },
  run: async ({ task }) =>
    act("list_attempts", { task: await anAttemptAt(task) }, ({ attempts: all }) =>
      all.length === 0
        ? "That task is tried only once."
        : paragraphs(
            ...all.map(attemptCard),
            all.every(({ chosen_for }) => chosen_for === null) &&
              `Read one with ${typed("diff", "ID")}, and keep one with ${typed("choose", "ID")}.`,
          ),
    ),
});

export const choose = command({
  name: "choose",
  summary: "Keep one attempt at a task, and drop the others",
  parameters: { task: TASK, reason: REASON },
  run: (input) => act("choose_attempt", input, taskSummary),
});
