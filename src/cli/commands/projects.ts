import { argument, command, optional, text } from "../command.ts";
import { act, call, connect } from "../connection/client.ts";
import { lines, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { projectView } from "../views/project.ts";
import { currentProject } from "./current-project.ts";
import { CHANGES, PROJECT } from "./parameters.ts";

const NAME = optional(text, "its name (default: this repository's)");
export const project = {
  name: "project",
  summary: "List projects, and change their gate policy",
  commands: [
    command({
      name: "list",
      summary: "List them",
      parameters: {},
      run: () =>
        act(
          "list_projects",
          {},
          ({ projects }) =>
            table(
              projects.map(({ name, base, repo, holds }) => [
                name,
                base ?? "",
                dim(repo),
                holds[0]?.reason ?? "",
              ]),
            ) || `No projects. Run ${typed("init")} in a repository.`,
        ),
    }),
    command({
      name: "show",
      summary: "Show one",
      parameters: { project: NAME },
      run: async ({ project }) =>
        act("get_project", { project: await currentProject(project) }, projectView),
    }),
    command({
      name: "set",
      summary: "Change its policy or, with no change, print every key",
      parameters: { changes: CHANGES, project: PROJECT },
      async run({ changes, project: named }) {
        const { project } = await call("get_project", { project: await currentProject(named) });
        const { parseAssignments, valueTable } = await import("./assignments.ts");
        const { updateProject } = await import("../../contract/operations/projects.ts");
        const schema = updateProject.input.omit({ project: true });
        if (changes.length === 0) return show({ project }, () => valueTable(project, schema));
        const input = parseAssignments(changes, schema);
        return act("update_project", { ...input, project: project.id }, (result) =>
          valueTable(result.project, schema, input),
        );
      },
    }),
    command({
      name: "webhook",
      summary: "Make the address and secret of its forge webhook",
      parameters: { project: NAME },
      run: async ({ project }) =>
        act("create_webhook", { project: await currentProject(project) }, ({ path, secret }) =>
          lines(
            "Add a JSON webhook on the forge:",
            `  ${connect().options.url}${path}`,
            `  Secret: ${secret}`,
          ),
        ),
    }),
    command({
      name: "remove",
      summary: "Forget one. Its repository is untouched",
      parameters: { project: argument(text, "its name") },
      run: (input) => act("remove_project", input, () => done("Removed.")),
    }),
  ],
};
