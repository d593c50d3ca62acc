import {
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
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
  const identity = isToolCall ? undefined : await ask(caller, token, "whoami", {});

  let isRefused = false;
  const onReply = (reply: Reply) => {
    isRefused = !reply.ok && reply.error.code === "unauthorized";
  };
  const createServer = () => createMcpServer({ ...caller, workspace, token, identity, onReply });
  if (!isToolCall) return serve(c.req.raw, parsedBody, createServer);

  const response = await answerToolCall(c.req.raw, parsedBody, createServer);
  if (isRefused) throw unauthorized();
  return response;
});

function serve(request: Request, parsedBody: unknown, createServer: () => Server) {
  const { pathname, hostname } = new URL(request.url);
  const handler = createMcpHandler(createServer, {
    route: pathname,
    corsOptions: false,
    // The guard has checked both already.
    allowedHostnames: [hostname],
    allowedOriginHostnames: "*",
  });
  return handler.fetch(request, { parsedBody });
}

/** Gives the response only once the call has run. */
async function answerToolCall(request: Request, parsedBody: unknown, createServer: () => Server) {
  if (!(await isLegacyRequest(request, parsedBody))) {
    const response = await serve(request, parsedBody, createServer);
    return new Response(response.body && (await response.text()), response);
  }
  // For a 2025 client the handler would wrap the one reply in an event stream, which is slower.
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await createServer().connect(transport);
  return transport.handleRequest(request, { parsedBody });
}
