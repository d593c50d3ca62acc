import { hostname } from "node:os";
import { Refusal } from "../../client/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { isAmong, PERSON_ROLES } from "../../contract/roles.ts";
import { workspaceOfToken } from "../../contract/token.ts";
import { argument, command, flag, option, text } from "../command.ts";
import { connect } from "../connection/client.ts";
import { parseServerUrl } from "../connection/credentials.ts";
import { saveSecret } from "../connection/secret.ts";
import { UsageError, UserError } from "../errors.ts";
import { readSecret } from "../terminal/input.ts";
import { enter, enterAsOwner } from "./workspaces.ts";

const SIGN_IN = "/sign-in#";

/** An invitation gives a browser's token, which expires, so that is exchanged for one that lasts. */
async function accept(url: string, code: string): Promise<void> {
  const workspace = workspaceOfToken(code);
  if (workspace === undefined)
    throw new UsageError("That link is cut short. Copy the whole of it.");
  const signedIn = await connect({ url, workspace, token: code })
    .call("sign_in", {})
    .catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.code !== "unauthorized") throw error;
      throw new UserError("That link has been used, or has expired. Ask an owner for another.");
    });
  const browser = connect({ url, workspace, token: signedIn.token });
  const { role } = await browser.call("whoami", {});
  if (!isAmong(PERSON_ROLES, role)) throw new UserError("That link is not an invitation.");
  const { token } = await browser.call("create_token", {
    name: `command line on ${hostname()}`.slice(0, LIMITS.name_chars),
    role,
  });
  await browser.call("sign_out", {});
  enter({ url, workspace, token });
}

export const login = command({
  name: "login",
  summary: "Sign in to a server, with a token or its owner's secret from the terminal or stdin",
  parameters: {
    url: argument(text, "the server, or an invitation's link"),
    workspace: option(text, "name", "with the owner's secret: the workspace (default: default)"),
    allow_http: flag("allow plain HTTP to a server that is not on this machine"),
  },
  async run({ url: given, workspace: name = "default", allow_http }) {
    const url = parseServerUrl(given);
    if (!allow_http && url.startsWith("http:") && !isLoopback(new URL(url))) {
      throw new UserError(
        `${url} would get your token unencrypted. Use https, or add --allow-http.`,
      );
    }
    const isInvited = given.includes(SIGN_IN);
    const token = isInvited ? given : await readSecret("Token, invitation or owner's secret: ");
    if (token.includes(SIGN_IN)) return accept(url, token.split(SIGN_IN)[1] ?? "");
    if (!/^[!-~]+$/.test(token))
      throw new UsageError("Give a token or the owner's secret, as one word.");
    const workspace = workspaceOfToken(token);
    if (workspace === undefined) {
      await enterAsOwner(url, token, name).catch((error: unknown) => {
        if (!(error instanceof Refusal) || error.code !== "unauthorized") throw error;
        throw new UserError(
          `That is neither a token, which begins with "slu_", nor the owner's secret of ${url}.`,
        );
      });
      return saveSecret(url, token);
    }
    await connect({ url, workspace, token }).call("whoami", {});
    enter({ url, workspace, token });
  },
});
