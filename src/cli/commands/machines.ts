import { relativeTime } from "../../client/format.ts";
import type { Machine, Output } from "../../client/index.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { argument, command, flag, list, number, oneOf, option, text } from "../command.ts";
import { act, connect } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { bar, lines, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { dim, MARK, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { holdLines } from "../views/task.ts";

const MACHINE = argument(text, "a machine's name or id");
const GRANTS = list(
  oneOf("work", "review", "check", "merge"),
  "grant",
  "what it may do (default: all)",
);

function machineTable(machines: readonly Machine[]): string {
  const rows = machines.map((machine) => [
    `${machine.state === "reachable" ? MARK.good : MARK.off} ${machine.name}`,
    `${machine.is_draining ? "draining" : machine.state}${machine.is_ephemeral ? ", ephemeral" : ""}`,
    `${machine.running}/${machine.slots}`,
    machine.load.toFixed(2),
    machine.profiles.map(({ name }) => name).join(", "),
    machine.grants.join(", "),
    machine.labels.join(", "),
    dim(machine.last_seen_at === null ? "never" : relativeTime(machine.last_seen_at)),
  ]);
  const holds = machines.flatMap((machine) =>
    [machine, ...machine.profiles]
      .flatMap(({ holds }) => holds)
      .map((hold) => ({ ...hold, reason: `${machine.name}: ${hold.reason}` })),
  );
  return lines(
    table(rows, ["  Machine", "State", "Slots", "Load", "Agents", "Grants", "Labels", "Seen"]),
    holdLines(holds),
  );
}

const oneMachine = ({ machine }: { machine: Machine }) => machineTable([machine]);

function codeTable({ codes }: Output<"list_link_codes">): string {
  const rows = codes.map((code) => [
    code.name,
    dim(code.id),
    code.is_ephemeral ? `ephemeral, ${code.machines} linked` : "one-time",
    code.grants.join(", "),
    code.projects?.join(", ") ?? "all",
    code.labels.join(", "),
    dim(code.expires_at === null ? "" : relativeTime(code.expires_at)),
  ]);
  if (rows.length === 0) return `No link code is in force. ${typed("machine add")} makes one.`;
  return table(rows, ["Code", "Id", "Kind", "Grants", "Projects", "Labels", "Expires"]);
}

function howToLink({ code, expires_at, is_ephemeral }: Output<"create_link_code">): string {
  const { url } = connect().options;
  const expiry = `expires ${relativeTime(expires_at)}`;
  const steps = is_ephemeral
    ? [
        `Give each host these variables. The code is a secret, works any number of times, and ${expiry}.`,
        `  SLUICE_URL=${url}`,
        `  SLUICE_LINK_CODE=${code}`,
        `Then start it with ${typed("host --exit-when-idle 60")}.`,
      ]
    : [
        `On the other machine, run this. It works once, and ${expiry}.`,
        `  ${typed("link", url, code)}`,
      ];
  return lines(
    ...steps,
    isLoopback(new URL(url)) &&
      dim("That address works only on this machine. Elsewhere, give the server's --public-url."),
  );
}

function usageTable({ accounts }: Output<"list_accounts">): string {
  const rows = accounts.flatMap(({ account, windows }) =>
    windows.map(({ name, used, resets_at }) => [
      account,
      name,
      `${bar(used, 1)} ${Math.round(used * 100)}%`,
      dim(resets_at === null ? "" : `resets ${relativeTime(resets_at)}`),
    ]),
  );
  return table(rows) || "No agent has reported its usage yet.";
}

export const machine = {
  name: "machine",
  summary: "List, add, drain and revoke machines",
  commands: [
    command({
      name: "list",
      summary: "List them, with their slots, load and agents",
      parameters: {},
      run: () => act("list_machines", {}, ({ machines }) => machineTable(machines)),
    }),
    command({
      name: "add",
      summary: "Make a code that links another machine, or many short-lived ones",
      parameters: {
        grant: GRANTS,
        project: list(text, "name", "a project that it may serve (default: all)"),
        label: list(text, "label", "a label that it gets"),
        ephemeral: flag("let any number of short-lived hosts join with the code"),
        name: option(text, "name", "the code's name in lists and metrics"),
        expires_in_days: option(number, "days", "how long an ephemeral code works (default: 30)"),
      },
      run: ({ grant, project, label, ...input }) =>
        act(
          "create_link_code",
          { ...input, grants: grant, projects: project, labels: label },
          howToLink,
        ),
    }),
    command({
      name: "codes",
      summary: "List the link codes that still work",
      parameters: {},
      run: () => act("list_link_codes", {}, codeTable),
    }),
    command({
      name: "revoke-code",
      summary: "End a link code, and unlink the ephemeral machines that joined with it",
      parameters: { link_code: argument(text, "a code's name or id") },
      run: (input) =>
        act("revoke_link_code", input, ({ unlinked }) =>
          done(
            `The code is revoked.${unlinked.length > 0 ? ` Unlinked: ${unlinked.join(", ")}.` : ""}`,
          ),
        ),
    }),
    command({
      name: "edit",
      summary: "Replace its labels or grants",
      parameters: {
        machine: MACHINE,
        label: list(text, "label", "a label; none clears them"),
        grant: GRANTS,
      },
      run({ machine, label, grant }) {
        const labels = label?.filter((each) => each !== "none");
        return act("update_machine", { machine, labels, grants: grant }, oneMachine);
      },
    }),
    command({
      name: "drain",
      summary: "Let it finish its tasks, and give it no more",
      parameters: { machine: MACHINE, undo: flag("give it work again") },
      run: ({ machine, undo }) =>
        act("update_machine", { machine, is_draining: !undo }, oneMachine),
    }),
    command({
      name: "revoke",
      summary: "Unlink it at once. Its tasks go on elsewhere",
      parameters: { machine: MACHINE },
      run: (input) => act("revoke_machine", input, oneMachine),
    }),
    command({
      name: "retry",
      summary: "Try an agent again, after logging it in",
      parameters: { machine: MACHINE, profile: argument(text, "the agent's profile") },
      run: (input) => act("resume_profile", input, oneMachine),
    }),
    command({
      name: "usage",
      summary: "Show how much of each agent account's limit is used",
      parameters: {},
      run: () => act("list_accounts", {}, usageTable),
    }),
    command({
      name: "unlink",
      summary: "Make this machine forget its link to a workspace",
      parameters: { workspace: argument(text, "the workspace") },
      async run({ workspace }) {
        const { listLinks, removeLink } = await import("../../host/index.ts");
        const links = listLinks(homePath()).filter((each) => each.workspace === workspace);
        if (links.length === 0)
          throw new UserError(`This machine is not linked to "${workspace}".`);
        for (const each of links) removeLink(homePath(), each);
        show({ removed: links.length }, () => done(`Unlinked from ${workspace}.`));
      },
    }),
  ],
};
