import type { Output } from "../../client/index.ts";
import { argument, command, option, sentence, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { table } from "../terminal/layout.ts";
import { dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { currentProject } from "./current-project.ts";
import { PROJECT } from "./parameters.ts";

const CARD = argument(text, "a card's id or title");
const BODY = option(text, "text", "what the task should do");
const PARENT = option(text, "card", "the card that it is stacked on");
function cardTable({ cards }: Pick<Output<"list_cards">, "cards">): string {
  const titles = new Map(cards.map(({ id, title }) => [id, title]));
  const rows = cards.map(({ id, state, title, parent, reference }) => [
    dim(id.slice(0, 6)),
    state,
    title,
    dim(reference ?? ""),
    dim(parent === null ? "" : `on ${titles.get(parent) ?? parent.slice(0, 6)}`),
  ]);
  return table(rows) || "No cards.";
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
      summary: "Add the tracker's open issues that have a label",
      parameters: { label: argument(text, "the label"), project: PROJECT },
      run: async ({ label, project }) =>
        act("import_cards", { label, project: await currentProject(project) }, (added) =>
          added.cards.length > 0
            ? cardTable(added)
            : "Nothing was added: no open issue has that label, but for those imported before.",
        ),
    }),
  ],
};
