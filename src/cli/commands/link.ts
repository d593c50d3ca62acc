import { type Machine, Refusal } from "../../client/index.ts";
import { command, flag, option, optional, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { parseServerUrl, requireCredentials } from "../connection/credentials.ts";
import { UsageError, UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { orStdin } from "../terminal/input.ts";
import { indent, lines } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";

export function explainBadCode(error: unknown): never {
  if (!(error instanceof Refusal) || error.code !== "unauthorized") throw error;
  throw new UserError('That code is wrong, used or expired. "sluice machine add" makes another.');
}

/** The workspace's record of this machine, if it has a link that is in force. */
export async function findThisMachine(): Promise<Machine | undefined> {
  const { listLinks } = await import("../../host/index.ts");
  const { machines } = await call("list_machines", {});
  const linked = new Set(listLinks(homePath()).map(({ machine }) => machine));
  return machines.find(({ id, state }) => linked.has(id) && state !== "revoked");
}

export const link = command({
  name: "link",
  summary: "Link this machine to a workspace, so that its host can take work",
  parameters: {
    url: optional(text, "the server (default: the one you are signed in to, as its owner)"),
    code: optional(text, 'a one-time code from "sluice machine add", or - for stdin'),
    name: option(text, "name", "this machine's name (default: its host name)"),
    allow_http: flag("allow plain HTTP to a server that is not on this machine"),
  },
  async run({ url, code, name, allow_http }) {
    if (url !== undefined && code === undefined) {
      throw new UsageError('A code is needed too. The owner makes one with "sluice machine add".');
    }
    // Linking again would leave the first name behind, as a machine that never answers.
    const known = url === undefined && (await findThisMachine());
    if (known) {
      const result = { machine: known.id, name: known.name };
      return show(result, () => done(`This machine is linked already, as ${bold(known.name)}.`));
    }
    const { linkMachine } = await import("../../host/index.ts");
    const { token: _, ...made } = await linkMachine({
      home: homePath(),
      url: parseServerUrl(url ?? requireCredentials().url),
      code:
        code === undefined
          ? (await call("create_link_code", {})).code
          : (await orStdin(code)).trim(),
      name,
      allowHttp: allow_http,
    }).catch(explainBadCode);
    show(made, () =>
      lines(
        done(`Linked ${bold(made.name)} to ${made.workspace}.`),
        indent(
          `Start it with ${typed("host")}, or for good with ${typed("service install --host")}.`,
        ),
      ),
    );
  },
});
