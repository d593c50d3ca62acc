import { command, flag, option, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { requireCredentials } from "../connection/credentials.ts";
import { UsageError } from "../errors.ts";
import { lines, paragraphs, section } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { cyan, dim } from "../terminal/style.ts";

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
