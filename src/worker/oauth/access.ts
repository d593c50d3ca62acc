import type { MiddlewareHandler } from "hono";
import { type App, bearerOf, type Call, callerOf, requireToken } from "../call.ts";
import { canUseOauth, type Grant, providerFor, workspaceOfCredential } from "./provider.ts";

/** The workspace's token for an MCP request: the bearer itself, or the one that its grant wraps. */
export async function requireMcpToken(c: Call, workspace: string): Promise<string> {
  const bearer = bearerOf(c);
  if (bearer === undefined || workspaceOfCredential(bearer) !== workspace)
    return requireToken(bearer, workspace);

  const caller = callerOf(c);
  const { server, storage } = providerFor(caller, workspace);
  const transport = c.req.path.startsWith("/sse/") ? "sse" : "mcp";
  const access = await server.validateToken<Grant>(
    `${caller.origin}/${transport}/${workspace}`,
    bearer,
    storage,
  );
  return requireToken(access?.props.token, workspace);
}

/** Tells a client that was refused where to learn how to sign in. */
export const inviteToSignIn: MiddlewareHandler<App> = async (c, next) => {
  await next();
  if (c.res.status !== 401) return;
  const { origin, pathname } = new URL(c.req.url);
  const metadata = `${origin}/.well-known/oauth-protected-resource${pathname}`;
  if (canUseOauth(origin)) c.header("www-authenticate", `Bearer resource_metadata="${metadata}"`);
};
