import {
  AuthorizationError,
  type AuthRequest,
  authorizationErrorRedirect,
  type OAuthHelpers,
} from "@cloudflare/workers-oauth-provider";
import { Hono } from "hono";
import { LIMITS } from "../../contract/limits.ts";
import { Refusal } from "../../contract/refusal.ts";
import { CONTRIBUTORS, isAmong } from "../../contract/roles.ts";
import { type App, ask, type Call, callerOf, readText } from "../call.ts";
import { browserTokenOf, cookieWorkspaces } from "../cookies.ts";
import { pageHeaders } from "../pages.ts";
import { countAttempt } from "../throttle.ts";
import { consentPage, problemPage, signInFirstPage } from "./consent-page.ts";
import {
  type Grant,
  type GrantMetadata,
  providerFor,
  userIdOf,
  workspaceOfCredential,
} from "./provider.ts";

/** OAuth 2.1 for outside MCP clients: discovery, registration, consent and tokens. */
export const oauthRoutes = new Hono<App>();

const REQUEST_CHARS = 16_000;

/** The consent form's redirect must be allowed to reach the client. */
function headersWith(...policy: string[]): Record<string, string> {
  return { ...pageHeaders("'self' https: http:", ...policy), "cache-control": "no-store" };
}

const PAGE_HEADERS = headersWith();

/** Hands a request to the provider. Only a code or a token makes it about one workspace. */
async function delegate(c: Call): Promise<Response> {
  const body = c.req.method === "POST" ? await readText(c.req.raw) : undefined;
  if ((body?.length ?? 0) > REQUEST_CHARS) {
    throw new Refusal(
      "too_large",
      `An OAuth request may have at most ${REQUEST_CHARS} characters.`,
    );
  }
  const form = new URLSearchParams(body);
  const credential = form.get("code") ?? form.get("refresh_token") ?? form.get("token") ?? "";
  const { server, storage } = providerFor(callerOf(c), workspaceOfCredential(credential) ?? "any");
  const request = new Request(c.req.url, {
    method: c.req.method,
    headers: c.req.raw.headers,
    body,
  });
  return server.fetch(request, storage, c.executionCtx as ExecutionContext);
}

// It is the same for any name, so it does not say which workspaces exist.
oauthRoutes.get("/.well-known/oauth-protected-resource/:transport{mcp|sse}/:workspace", (c) => {
  const { origin } = callerOf(c);
  const { transport, workspace } = c.req.param();
  const metadata = {
    resource: `${origin}/${transport}/${encodeURIComponent(workspace)}`,
    resource_name: "Sluice",
    authorization_servers: [origin],
    bearer_methods_supported: ["header"],
  };
  return c.json(metadata, 200, { "access-control-allow-origin": "*" });
});

oauthRoutes.all("/.well-known/oauth-authorization-server", delegate);
oauthRoutes.all("/oauth/token", delegate);
oauthRoutes.all("/oauth/register", async (c) => {
  await countAttempt(c, "register");
  return delegate(c);
});

/** An owner, or a named person who may change things. */
interface Granter {
  readonly isOwner: boolean;
  readonly person: string | null;
  readonly token: string;
  readonly workspace: string;
}

function wantedWorkspace(c: Call): string {
  const named = c.req.query("resource")?.split("?")[0]?.split("/").at(-1);
  return named ?? cookieWorkspaces(c)[0] ?? "";
}

async function findGranter(c: Call, wanted: string): Promise<Granter | undefined> {
  const token = browserTokenOf(c, wanted);
  try {
    const { role, person, workspace } = await ask(callerOf(c), token, "whoami", {});
    const isOwner = role === "owner";
    const mayGrant = isOwner || (person !== null && isAmong(CONTRIBUTORS, role));
    return mayGrant && wanted === workspace ? { token, workspace, person, isOwner } : undefined;
  } catch (error) {
    if (error instanceof Refusal && error.code === "unauthorized") return undefined;
    throw error;
  }
}

/** Gives the address that takes the browser back to the client. */
async function decide(
  c: Call,
  granter: Granter,
  oauth: OAuthHelpers,
  request: AuthRequest,
): Promise<string> {
  // The guard has refused any other origin. A form sent with none is not known to be this page's.
  if (c.req.header("origin") === undefined)
    throw new Refusal("forbidden", "Answer on the consent page itself.");
  const form = new URLSearchParams(await readText(c.req.raw));
  if (form.get("decision") !== "allow") return authorizationErrorRedirect(request, "access_denied");

  const { clientName } = await oauth.describeConsent(request);
  const name = `${clientName.replace(/\p{C}/gu, "").slice(0, LIMITS.name_chars - 10)} (OAuth)`;
  const role = form.has("trusted") ? "trusted_client" : "client";
  const { id, token } = await ask(callerOf(c), granter.token, "create_token", { name, role });
  const props: Grant = { token };
  const metadata: GrantMetadata = { token_id: id };
  return (
    await oauth.completeAuthorization({
      request,
      userId: userIdOf(granter.workspace, granter.person),
      metadata,
      scope: [],
      props,
    })
  ).redirectTo;
}

oauthRoutes.on(["GET", "POST"], "/oauth/authorize", async (c) => {
  const wanted = wantedWorkspace(c);
  const granter = await findGranter(c, wanted);
  if (!granter) {
    const nonce = crypto.randomUUID();
    return c.html(signInFirstPage(wanted, nonce), 401, headersWith(`script-src 'nonce-${nonce}'`));
  }

  const { server, storage } = providerFor(callerOf(c), granter.workspace);
  const oauth = server.getOAuthApi(storage);
  try {
    const request = await oauth.parseAuthRequest(new Request(c.req.url));
    if (!request.codeChallenge) return c.html(problemPage("It must use PKCE."), 400, PAGE_HEADERS);
    if (c.req.method === "POST") return c.redirect(await decide(c, granter, oauth, request), 303);
    return c.html(consentPage(await oauth.describeConsent(request), granter), 200, PAGE_HEADERS);
  } catch (error) {
    // Anyone can register an address, so a faulty request is shown here and never sent on to it.
    if (error instanceof AuthorizationError)
      return c.html(problemPage(error.description), 400, PAGE_HEADERS);
    throw error;
  }
});
