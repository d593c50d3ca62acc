import { createMcpHandler } from "agents/mcp/server";
import { Hono } from "hono";
import type { Reply } from "../contract/envelope.ts";
import { Refusal, unauthorized } from "../contract/refusal.ts";
import { type App, ask, callerOf, readText } from "./call.ts";
import { createMcpServer } from "./mcp-server.ts";
import { inviteToSignIn, requireMcpToken } from "./oauth/access.ts";

/** Under `/mcp`: Streamable HTTP, with no state between requests. */
export const mcpRoutes = new Hono<App>();

export function parseMessage(text: string): { method?: unknown } | null {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("invalid_input", "The body is not JSON.");
  }
}

mcpRoutes.all("/:workspace", inviteToSignIn, async (c) => {
  const workspace = c.req.param("workspace");
  const token = await requireMcpToken(c, workspace);
  const caller = callerOf(c);
  const parsedBody = c.req.method === "POST" ? parseMessage(await readText(c.req.raw)) : undefined;

  // A tool call is authenticated by the call itself, which saves it a trip to the workspace.
  const isToolCall = parsedBody?.method === "tools/call";
  if (!isToolCall) await ask(caller, token, "whoami", {});

  let isRefused = false;
  const onReply = (reply: Reply) => {
    isRefused = !reply.ok && reply.error.code === "unauthorized";
  };
  const handler = createMcpHandler(
    () => createMcpServer({ ...caller, workspace, token, onReply }),
    {
      route: new URL(c.req.url).pathname,
      corsOptions: false,
      // The guard has checked both already.
      allowedHostnames: [new URL(c.req.url).hostname],
      allowedOriginHostnames: "*",
    },
  );
  const response = await handler.fetch(c.req.raw, { parsedBody });
  if (!isToolCall || !response.body) return response;

  const body = await response.text();
  if (isRefused) throw unauthorized();
  return new Response(body, response);
});
