import { Refusal } from "../../client/index.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { workspaceOfToken } from "../../contract/token.ts";
import { argument, command, flag, option, text } from "../command.ts";
import { connect } from "../connection/client.ts";
import { parseServerUrl } from "../connection/credentials.ts";
import { saveSecret } from "../connection/secret.ts";
import { UsageError, UserError } from "../errors.ts";
import { readSecret } from "../terminal/input.ts";
import { enter, enterAsOwner } from "./workspaces.ts";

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
    if (!allow_http && url.startsWith("http:") && !isLoopback(new URL(url))) {
      throw new UserError(
        `${url} would get your token unencrypted. Use https, or add --allow-http.`,
      );
    }
    const token = await readSecret("Token or owner's secret: ");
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
