import { callDirectory } from "../../client/index.ts";
import { httpFetch } from "../../io/http.ts";
import { argument, command, option, text } from "../command.ts";
import {
  type Credentials,
  forgetWorkspace,
  parseServerUrl,
  readKnownWorkspaces,
  requireCredentials,
  switchTo,
} from "../connection/credentials.ts";
import { findOwnerSecret, requireSecret } from "../connection/secret.ts";
import { UserError } from "../errors.ts";
import { findLocalUrl } from "../local-server/state.ts";
import { homePath } from "../paths.ts";
import { section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, MARK } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { backup, restore } from "./backup.ts";
import { requireConsent } from "./consent.ts";
import { YES } from "./parameters.ts";

const WORKSPACE = argument(text, "the workspace's name");

const directoryAt = (url: string) => ({ url, token: requireSecret(url), fetch: httpFetch });

export function enter(credentials: Credentials): void {
  switchTo(credentials);
  const { url, workspace } = credentials;
  show({ url, workspace }, () => done(`Now using ${bold(workspace)}, at ${url}.`));
}

export async function enterAsOwner(url: string, secret: string, name: string): Promise<void> {
  const { createWorkspace, linkThisMachine } = await import("../local-server/index.ts");
  const credentials = await createWorkspace(url, secret, name);
  if (url === findLocalUrl()) await linkThisMachine(credentials, true);
  enter(credentials);
}

async function listWorkspaces(url: string): Promise<string[]> {
  if (findOwnerSecret(url) === undefined) {
    return readKnownWorkspaces().flatMap((known) => (known.url === url ? known.workspace : []));
  }
  return (await callDirectory(directoryAt(url), "list_workspaces", {})).workspaces.map(
    ({ name }) => name,
  );
}

export const workspace = {
  name: "workspace",
  summary: "Create, switch, export, import and delete workspaces",
  commands: [
    command({
      name: "list",
      summary: "List this server's workspaces",
      parameters: {},
      async run() {
        const { url, workspace: current } = requireCredentials();
        const workspaces = await listWorkspaces(url);
        show({ url, current, workspaces }, () =>
          section(
            url,
            table(workspaces.map((name) => [`${name === current ? MARK.active : " "} ${name}`])),
          ),
        );
      },
    }),
    command({
      name: "create",
      summary: "Create one, and switch to it",
      parameters: { name: WORKSPACE },
      run({ name }) {
        const { url } = requireCredentials();
        return enterAsOwner(url, requireSecret(url), name);
      },
    }),
    command({
      name: "switch",
      summary: "Make it the one that commands use",
      parameters: {
        name: WORKSPACE,
        url: option(text, "url", "on another server that you have signed in to"),
      },
      async run({ name, url: given }) {
        const url = given === undefined ? requireCredentials().url : parseServerUrl(given);
        const known = readKnownWorkspaces().find(
          (each) => each.url === url && each.workspace === name,
        );
        if (known) return enter(known);
        const names = await listWorkspaces(url);
        if (names.includes(name)) return enterAsOwner(url, requireSecret(url), name);
        throw new UserError(
          `There is no workspace "${name}". Workspaces: ${names.join(", ") || "none"}.`,
        );
      },
    }),
    { ...backup, name: "export" },
    { ...restore, name: "import" },
    command({
      name: "delete",
      summary: "Delete its state and transcripts for good. Repositories are untouched",
      parameters: { name: WORKSPACE, yes: YES },
      async run({ name, yes }) {
        const { url, workspace: current } = requireCredentials();
        if (name === current) {
          throw new UserError(
            `You are using "${name}". Switch to another first, with "sluice workspace switch".`,
          );
        }
        await requireConsent(yes, `This deletes the workspace "${name}" for good.`);
        await callDirectory(directoryAt(url), "delete_workspace", { name });
        forgetWorkspace({ url, workspace: name });
        const { listLinks, removeLink } = await import("../../host/index.ts");
        for (const link of listLinks(homePath())) {
          if (link.url === url && link.workspace === name) removeLink(homePath(), link);
        }
        show({ deleted: name }, () => done(`Deleted ${name}.`));
      },
    }),
  ],
};
