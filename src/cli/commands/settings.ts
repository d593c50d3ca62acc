import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { argument, command, flag, list, oneOf, option, remaining, text } from "../command.ts";
import { act, call, connect } from "../connection/client.ts";
import { orStdin, readSecret } from "../terminal/input.ts";
import { lines, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { dim, red, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { projectView } from "../views/project.ts";
import { parseAssignments, valueText } from "./assignments.ts";
import { currentProject } from "./current-project.ts";
import { PROJECT } from "./parameters.ts";

const CHANGES = remaining("key=value; none clears a value");
const CHANNEL = argument(text, "the channel's name");

function valueTable(values: object, keys: readonly string[]): string {
  return table(keys.map((key) => [key, valueText(Reflect.get(values, key))]));
}

export const settings = command({
  name: "settings",
  summary: "Show or change the running limit, brakes, budgets and the rest",
  parameters: { changes: CHANGES },
  async run({ changes }) {
    const { settings } = await call("get_workspace", {});
    if (changes.length === 0)
      return show({ settings }, () => valueTable(settings, Object.keys(settings)));
    const { Settings } = await import("../../contract/views/settings.ts");
    const input = parseAssignments(changes, settings, Settings.partial());
    return act("update_settings", input, (result) =>
      valueTable(result.settings, Object.keys(input)),
    );
  },
});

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
      parameters: { project: PROJECT },
      run: async ({ project }) =>
        act("get_project", { project: await currentProject(project) }, projectView),
    }),
    command({
      name: "set",
      summary: "Change its policy or, with no change, print every key",
      parameters: { changes: CHANGES, project: PROJECT },
      async run({ changes, project: named }) {
        const { project } = await call("get_project", { project: await currentProject(named) });
        const { updateProject } = await import("../../contract/operations/projects.ts");
        const schema = updateProject.input.omit({ project: true });
        if (changes.length === 0)
          return show({ project }, () => valueTable(project, Object.keys(schema.shape)));
        const input = parseAssignments(changes, project, schema);
        return act("update_project", { ...input, project: project.id }, (result) =>
          valueTable(result.project, Object.keys(input)),
        );
      },
    }),
    command({
      name: "webhook",
      summary: "Make the address and secret of its forge webhook",
      parameters: { project: PROJECT },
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

function channelTable({ channels }: Output<"list_alert_channels">): string {
  const rows = channels.map(({ name, kind, origin, waiting, last_error, last_sent_at }) => [
    name,
    kind,
    dim(origin),
    dim(last_sent_at === null ? "nothing sent" : `sent ${relativeTime(last_sent_at)}`),
    last_error === null ? "" : red(`${waiting} waiting: ${last_error}`),
  ]);
  return table(rows) || "No alert channels.";
}

export const alert = {
  name: "alert",
  summary: "Send what needs you to ntfy, Slack or a webhook",
  commands: [
    command({
      name: "list",
      summary: "List the channels",
      parameters: {},
      run: () => act("list_alert_channels", {}, channelTable),
    }),
    command({
      name: "add",
      summary: "Add or replace a channel",
      parameters: {
        kind: argument(oneOf("ntfy", "slack", "webhook"), "its kind"),
        url: argument(text, "its address, or - for stdin"),
        name: option(text, "name", "its name (default: its kind)"),
        secret: flag("read a webhook's signing key, or ntfy's token, from the terminal or stdin"),
        topic: list(
          oneOf("ask", "base_red", "logged_out", "bound", "outside_merge", "digest"),
          "topic",
          "what it gets",
        ),
        dashboard_url: option(text, "url", "where its links lead"),
      },
      async run({ name, url, secret, topic, ...rest }) {
        const input = {
          ...rest,
          name: name ?? rest.kind,
          url: (await orStdin(url)).trim(),
          secret: secret && (await readSecret("Secret: ")),
          topics: topic,
        };
        await act("set_alert_channel", input, ({ channel }) =>
          channelTable({ channels: [channel] }),
        );
      },
    }),
    command({
      name: "test",
      summary: "Send a test alert",
      parameters: { name: CHANNEL },
      run: (input) =>
        act("test_alert_channel", input, () =>
          done('Queued. "sluice alert" shows whether it arrived.'),
        ),
    }),
    command({
      name: "remove",
      summary: "Remove a channel",
      parameters: { name: CHANNEL },
      run: (input) => act("remove_alert_channel", input, () => done("Removed.")),
    }),
  ],
};
