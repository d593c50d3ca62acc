import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { argument, command, flag, oneOf, option, sentence, text, whole } from "../command.ts";
import { act } from "../connection/client.ts";
import { orStdin } from "../terminal/input.ts";
import { table } from "../terminal/layout.ts";
import { dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { currentProject } from "./current-project.ts";
import { MODEL, PROJECT } from "./parameters.ts";

const NAME = argument(text, "its name");

function recipeTable({ recipes }: Output<"recipes">): string {
  const rows = recipes.map(({ name, project, brief, runs: [last] }) => [
    name,
    dim(project),
    dim(last ? `${last.outcome}, ${relativeTime(last.started_at)}` : "never run"),
    brief,
  ]);
  return table(rows) || "No recipes.";
}

export const recipe = {
  name: "recipe",
  summary: "Save briefs, and run them again",
  commands: [
    command({
      name: "list",
      summary: "List them, with their last runs",
      parameters: {},
      run: () => act("recipes", {}, recipeTable),
    }),
    command({
      name: "save",
      summary: "Save one",
      parameters: {
        name: NAME,
        brief: sentence("the brief, or - for stdin"),
        project: PROJECT,
        model: MODEL,
        chat: flag("each run is a chat, which merges nothing"),
      },
      async run({ brief, project, chat, ...rest }) {
        const input = {
          ...rest,
          brief: await orStdin(brief),
          project: await currentProject(project),
        };
        await act("recipe_save", { ...input, kind: chat ? "session" : "task" }, () =>
          done("Saved."),
        );
      },
    }),
    command({
      name: "edit",
      summary: "Change one",
      parameters: {
        name: NAME,
        new_name: option(text, "name", "rename it"),
        brief: option(text, "text", "its brief"),
        model: MODEL,
        auto_done: option(oneOf("on", "off"), "state", "finish a run once it reports"),
        max_minutes: option(whole, "n", "stop a run after this long"),
      },
      run: ({ auto_done, ...rest }) =>
        act("recipe_update", { ...rest, auto_done: auto_done && auto_done === "on" }, () =>
          done("Saved."),
        ),
    }),
    command({
      name: "run",
      summary: "Run one",
      parameters: { name: NAME, note: option(text, "text", "words for this run only") },
      run: (input) =>
        act("run_recipe", input, ({ run }) =>
          done(
            `Started. Follow it with ${typed(run.task ? "watch" : "chat", run.task ?? run.session ?? "")}`,
          ),
        ),
    }),
    command({
      name: "remove",
      summary: "Delete one, with its schedules",
      parameters: { name: NAME },
      run: (input) => act("recipe_delete", input, () => done("Removed.")),
    }),
  ],
};
