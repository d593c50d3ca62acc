import { isJSONRPCRequest } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { Refusal } from "../contract/refusal.ts";
import { type App, ask, type Call, callerOf, readText } from "./call.ts";
import { parseMessage } from "./mcp.ts";
import { answerOnce, createMcpServer, type McpCaller } from "./mcp-server.ts";
import { inviteToSignIn, requireMcpToken } from "./oauth/access.ts";

/** Under `/sse`: MCP's older transport, which answers each POST on a stream that a GET opened. */
export const sseRoutes = new Hono<App>();

async function authenticate(c: Call, workspace: string): Promise<McpCaller> {
  const caller = { ...callerOf(c), workspace, token: await requireMcpToken(c, workspace) };
  await ask(caller, caller.token, "whoami", {});
  return caller;
}

sseRoutes.use("/:workspace", inviteToSignIn);

sseRoutes.get("/:workspace", async (c) => {
  const { workspace, token } = await authenticate(c, c.req.param("workspace"));
  const session = crypto.randomUUID();
  const endpoint = new URL(`/sse/${workspace}?session=${session}`, c.req.url);
  return c.env.MCP_STREAMS.getByName(`${workspace}/${session}`).fetch(endpoint, {
    headers: { workspace, token },
  });
});

sseRoutes.post("/:workspace", async (c) => {
  const caller = await authenticate(c, c.req.param("workspace"));
  const session = (c.req.query("session") ?? "").slice(0, 36);
  const stream = c.env.MCP_STREAMS.getByName(`${caller.workspace}/${session}`);
  if (!(await stream.isOpenFor(caller.token))) {
    throw new Refusal("not_found", "This token has no such stream open. Connect again with a GET.");
  }
  const message = parseMessage(await readText(c.req.raw));
  if (isJSONRPCRequest(message))
    await stream.send(JSON.stringify(await answerOnce(createMcpServer(caller), message)));
  return c.body(null, 202);
});
