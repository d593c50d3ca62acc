import type { Output } from "../../client/index.ts";
import { command, list, option, text, whole } from "../command.ts";
import { act } from "../connection/client.ts";
import { indent, paragraphs, section, table } from "../terminal/layout.ts";
import { dim } from "../terminal/style.ts";
import { taskSummary } from "../views/task.ts";
import { TASK } from "./parameters.ts";

function pieceTable({ pieces }: Output<"plan_pieces">): string {
  return table(
    pieces.map(({ number, name, needs, task }) => [
      dim(`${number}.`),
      name,
      dim(needs.length > 0 ? `after ${needs.join(", ")}` : ""),
      dim(task ?? ""),
    ]),
  );
}

export const plan = {
  name: "plan",
  summary: "Read, trim and approve a task's plan",
  commands: [
    command({
      name: "show",
      summary: "Print the plan",
      parameters: { task: TASK },
      run: (input) =>
        act("get_plan", input, ({ plan }) =>
          plan === null
            ? "This task has no plan step."
            : paragraphs(
                section(`Plan (${plan.state})`, indent(plan.summary ?? "Not written yet.")),
                plan.plan && indent(plan.plan),
                section("Pieces", pieceTable(plan)),
              ),
        ),
    }),
    command({
      name: "approve",
      summary: "Start the work",
      parameters: { task: TASK, message: option(text, "text", "a change of scope") },
      run: (input) => act("approve_plan", input, taskSummary),
    }),
    command({
      name: "pieces",
      summary: "List its pieces, or join or remove some",
      parameters: {
        task: TASK,
        merge: list(whole, "n", "a piece to join with the others given"),
        drop: list(whole, "n", "a piece to remove"),
      },
      run: (input) => act("plan_pieces", input, pieceTable),
    }),
  ],
};
