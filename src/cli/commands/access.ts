import { relativeTime } from "../../client/format.ts";
import { callDirectory } from "../../client/index.ts";
import { workspaceOfToken } from "../../contract/token.ts";
import { argument, command, flag, number, oneOf, option, text } from "../command.ts";
import { act, call, connect } from "../connection/client.ts";
import {
  type Credentials,
  forgetWorkspace,
  parseServerUrl,
  readKnownWorkspaces,
  requireCredentials,
  switchTo,
} from "../connection/credentials.ts";
import { lightFetch } from "../connection/http.ts";
import { findOwnerSecret, requireSecret, saveSecret } from "../connection/secret.ts";
import { UsageError, UserError } from "../errors.ts";
import { findLocalUrl } from "../local-server/state.ts";
import { homePath } from "../paths.ts";
import { readSecret } from "../terminal/input.ts";
import { lines, paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, cyan, dim, MARK } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { backup, restore } from "./backup.ts";
import { requireConsent } from "./consent.ts";
import { YES } from "./parameters.ts";

const WORKSPACE = argument(text, "the workspace's name");

const directoryAt = (url: string) => ({ url, token: requireSecret(url), fetch: lightFetch });

function enter(credentials: Credentials): void {
  switchTo(credentials);
  const { url, workspace } = credentials;
  show({ url, workspace }, () => done(`Now using ${bold(workspace)}, at ${url}.`));
}

async function enterAsOwner(url: string, secret: string, name: string): Promise<void> {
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

export const login = command({
  name: "login",
  summary: "Sign in to a server, with a token or its owner's secret from the terminal or stdin",
  parameters: {
    url: argument(text, "the server"),
    workspace: option(text, "name", "with the owner's secret: the workspace (default: default)"),
    allow_http: flag("allow plain HTTP to a server that is not on this machine"),
  },
  async run({ url: given, workspace: name = "default", allow_http }) {
    const url = parseServerUrl(given);
    if (!allow_http && !/^https:|^http:\/\/(127(\.\d+){3}|localhost|\[::1\])(:|$)/.test(url)) {
      throw new UserError(
        `${url} would get your token unencrypted. Use https, or add --allow-http.`,
      );
    }
    const token = await readSecret("Token or owner's secret: ");
    if (!/^[!-~]+$/.test(token))
      throw new UsageError("Give a token or the owner's secret, as one word.");
    const workspace = workspaceOfToken(token);
    if (workspace === undefined) {
      await enterAsOwner(url, token, name);
      return saveSecret(url, token);
    }
    await connect({ url, workspace, token }).call("whoami", {});
    enter({ url, workspace, token });
  },
});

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

const when = (at: number | null) => (at === null ? "never" : relativeTime(at));

export const token = {
  name: "token",
  summary: "Create, list and revoke tokens",
  commands: [
    command({
      name: "list",
      summary: "List them, without their secrets",
      parameters: {},
      run: () =>
        act("list_tokens", {}, ({ tokens }) =>
          table(
            tokens.map((each) => [
              dim(each.id),
              each.name,
              each.role,
              when(each.last_used_at),
              when(each.expires_at),
            ]),
            ["Id", "Name", "Role", "Last used", "Expires"],
          ),
        ),
    }),
    command({
      name: "create",
      summary: "Make one. It is shown once",
      parameters: {
        name: argument(text, "who or what it is for"),
        role: option(
          oneOf("owner", "member", "viewer", "client", "trusted_client"),
          "role",
          "its role (default: member)",
        ),
        days: option(number, "n", "expire after this many days"),
      },
      run: ({ name, role = "member", days }) =>
        act("create_token", { name, role, expires_in_days: days }, (made) => made.token),
    }),
    command({
      name: "revoke",
      summary: "End one at once",
      parameters: { token: argument(text, "its id or name") },
      run: (input) => act("revoke_token", input, () => done("Revoked.")),
    }),
  ],
};

function clientSetup(url: string, token: string | undefined) {
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  return {
    claude: [
      `claude mcp add --transport http sluice ${url}${headers ? ` --header "Authorization: ${headers.Authorization}"` : ""}`,
    ],
    codex: token
      ? [
          `export SLUICE_MCP_TOKEN=${token}`,
          `codex mcp add sluice --url ${url} --bearer-token-env-var SLUICE_MCP_TOKEN`,
        ]
      : [`codex mcp add sluice --url ${url}`, "codex mcp login sluice"],
    cursor: { mcpServers: { sluice: { url, headers } } },
  };
}

export const mcp = command({
  name: "mcp",
  summary: "Print the lines that connect Claude Code, Codex or Cursor",
  parameters: {
    token: option(text, "name", "make a token of this name, instead of signing in with OAuth"),
    trusted: flag("that token may also answer asks and change gate policy"),
  },
  async run({ token: name, trusted }) {
    if (trusted && name === undefined) throw new UsageError("--trusted goes with --token NAME.");
    const { url: server, workspace } = requireCredentials();
    const role = trusted ? "trusted_client" : "client";
    const made = name === undefined ? undefined : await call("create_token", { name, role });
    const url = `${server}/mcp/${workspace}`;
    const block = (all: string[]) => lines(...all.map((line) => `  ${cyan(line)}`));
    show(
      { url, sse_url: `${server}/sse/${workspace}`, ...clientSetup(url, made?.token) },
      (setup) =>
        paragraphs(
          section("Claude Code", block(setup.claude)),
          section("Codex", block(setup.codex)),
          section("Cursor, in ~/.cursor/mcp.json", block([JSON.stringify(setup.cursor)])),
          !made &&
            dim(
              'Each client then asks for your consent in a browser. Sign that browser in first, with "sluice open".',
            ),
        ),
    );
  },
});
