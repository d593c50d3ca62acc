import { relativeTime } from "../../client/format.ts";
import type { Machine, Output } from "../../client/index.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { argument, command, flag, list, oneOf, text } from "../command.ts";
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
    machine.is_draining ? "draining" : machine.state,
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
      summary: "Make a one-time code that links another machine",
      parameters: {
        grant: GRANTS,
        project: list(text, "name", "a project that it may serve (default: all)"),
      },
      run: ({ grant, project }) =>
        act("create_link_code", { grants: grant, projects: project }, ({ code, expires_at }) =>
          lines(
            `On the other machine, run this. It works once, and expires ${relativeTime(expires_at)}.`,
            `  ${typed("link", connect().options.url, code)}`,
            isLoopback(new URL(connect().options.url)) &&
              dim(
                "That address works only on this machine. Elsewhere, give the server's --public-url.",
              ),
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
