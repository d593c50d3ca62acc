import type { Output } from "../../client/index.ts";
import { argument, command, flag, option, sentence, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { lines, table } from "../terminal/layout.ts";
import { bold, dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { stateLabel, taskNote } from "../views/task.ts";
import { currentProject } from "./current-project.ts";
import { report } from "./live.ts";
import { PROJECT, WATCH } from "./parameters.ts";

const CARD = argument(text, "a card's id or title");
const BODY = option(text, "text", "what the task should do");
const PARENT = option(text, "card", "the card that it is stacked on");
const STACK = {
  id: option(text, "id", "a stack (default: the project's newest)"),
  project: PROJECT,
};

function cardTable({ cards }: Pick<Output<"list_cards">, "cards">): string {
  const titles = new Map(cards.map(({ id, title }) => [id, title]));
  const rows = cards.map(({ id, state, title, parent, issue }) => [
    dim(id.slice(0, 6)),
    state,
    title,
    dim(issue === null ? "" : `#${issue}`),
    dim(parent === null ? "" : `on ${titles.get(parent) ?? parent}`),
  ]);
  return table(rows) || "No cards.";
}

function stackTree({ stack }: Output<"stack">): string {
  const rows = stack.items.map(({ depth, title, task }) => [
    `${depth > 0 ? dim(`${"  ".repeat(depth - 1)}└ `) : ""}${title}`,
    task ? stateLabel(task) : "",
    dim(task?.pull ? `#${task.pull.number}` : ""),
    task ? taskNote(task) : "",
  ]);
  const progress = `${stack.state}, ${stack.merged} of ${stack.items.length} merged`;
  return lines(`${bold(`Stack ${stack.id ?? "plan"}`)}  ${dim(progress)}`, table(rows));
}

async function chooseStack(id: string | undefined, project: string | undefined): Promise<string> {
  if (id !== undefined) return id;
  const [newest] = (await call("list_cards", { project: await currentProject(project) })).stacks;
  if (newest === undefined)
    throw new UserError('This project has no stack. Run "sluice stack start".');
  return newest;
}

export const board = {
  name: "board",
  summary: "Keep a project's backlog of cards",
  commands: [
    command({
      name: "list",
      summary: "List the cards",
      parameters: { project: PROJECT },
      run: async ({ project }) =>
        act("list_cards", { project: await currentProject(project) }, cardTable),
    }),
    command({
      name: "add",
      summary: "Add a card",
      parameters: { title: sentence("its title"), body: BODY, parent: PARENT, project: PROJECT },
      run: async (input) =>
        act("add_card", { ...input, project: await currentProject(input.project) }, ({ card }) =>
          cardTable({ cards: [card] }),
        ),
    }),
    command({
      name: "edit",
      summary: "Edit a card that has not started",
      parameters: {
        card: CARD,
        title: option(text, "text", "its title"),
        body: BODY,
        parent: PARENT,
      },
      run: (input) => act("update_card", input, ({ card }) => cardTable({ cards: [card] })),
    }),
    command({
      name: "remove",
      summary: "Take a card off the board",
      parameters: { card: CARD },
      run: (input) => act("remove_card", input, () => done("Removed.")),
    }),
    command({
      name: "import",
      summary: "Add the forge's open issues that have a label",
      parameters: { label: argument(text, "the label"), project: PROJECT },
      run: async ({ label, project }) =>
        act("import_cards", { label, project: await currentProject(project) }, cardTable),
    }),
  ],
};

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
      parameters: STACK,
      run: async ({ id, project }) =>
        act("land", { id: await chooseStack(id, project) }, stackTree),
    }),
  ],
};
