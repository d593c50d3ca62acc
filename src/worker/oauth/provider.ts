import { OAuthAuthorizationServer, OAuthError } from "@cloudflare/workers-oauth-provider";
import type { Environment } from "../../../durable-objects/environment.ts";
import { DAY_MS, SECOND_MS } from "../../contract/limits.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { Refusal } from "../../contract/refusal.ts";
import { ask, type Caller } from "../call.ts";

/** A grant wraps a token of the workspace, so roles, the log and revocation work as for any other. */
export interface Grant {
  readonly token: string;
}

/** What is stored beside a grant, unencrypted. */
export interface GrantMetadata {
  readonly token_id: string;
}

const GRANT_IDLE_SECONDS = (90 * DAY_MS) / SECOND_MS;

/** The provider deletes a grant when its client revokes it, signs in afresh or replays its code. */
async function endWrappedToken(env: Environment, record: string | null): Promise<void> {
  if (record === null) return;
  const { userId, metadata }: { userId: string; metadata: GrantMetadata } = JSON.parse(record);
  await env.WORKSPACES.getByName(userId.replace(/_.*/, "")).endGrant(metadata.token_id);
}

/** The four methods of Workers KV that the provider calls. */
function storageIn(env: Environment) {
  const store = env.OAUTH_STORE.getByName("oauth");
  return {
    OAUTH_KV: {
      async get(key: string, options?: { type: "json" }): Promise<unknown> {
        const text = await store.read(key);
        return text !== null && options?.type === "json" ? JSON.parse(text) : text;
      },
      put: (key: string, value: string, options: KVNamespacePutOptions = {}) =>
        store.write(key, value, { ...options, metadata: JSON.stringify(options.metadata) }),
      async delete(key: string): Promise<void> {
        if (key.startsWith("grant:")) await endWrappedToken(env, await store.read(key));
        await store.remove(key);
      },
      async list({ prefix }: KVNamespaceListOptions) {
        const keys = await store.list(prefix ?? "");
        return {
          keys: keys.map(({ name, metadata }) => ({
            name,
            metadata: JSON.parse(metadata) ?? undefined,
          })),
          list_complete: true,
        };
      },
    },
  };
}

async function refuseIfRevoked(caller: Caller, { token }: Grant): Promise<void> {
  await ask(caller, token, "whoami", {}).catch((error: unknown) => {
    const isRevoked = error instanceof Refusal && error.code === "unauthorized";
    throw isRevoked
      ? new OAuthError("invalid_grant", { description: "The owner has revoked this access." })
      : error;
  });
}

export function canUseOauth(origin: string): boolean {
  return origin.startsWith("https:") || isLoopback(new URL(origin));
}

/** The authorization server as one workspace sees it: no other workspace's address is a resource. */
export function providerFor(caller: Caller, workspace: string) {
  const { origin } = caller;
  if (!canUseOauth(origin)) {
    throw new Refusal(
      "forbidden",
      "OAuth needs https. Put a TLS proxy in front, or use a token from `sluice mcp --token`.",
    );
  }
  const storage = storageIn(caller.env);
  const server = new OAuthAuthorizationServer<typeof storage>({
    issuer: origin,
    resources: [`${origin}/mcp/${workspace}`, `${origin}/sse/${workspace}`],
    defaultResource: `${origin}/mcp/${workspace}`,
    authorizeEndpoint: "/oauth/authorize",
    tokenEndpoint: "/oauth/token",
    clientRegistrationEndpoint: "/oauth/register",
    refreshTokenTTL: GRANT_IDLE_SECONDS,
    refreshTokenIdleTTL: GRANT_IDLE_SECONDS,
    tokenExchangeCallback: ({ props }) => refuseIfRevoked(caller, props),
    onError: () => undefined,
  });
  return { server, storage };
}

/** A client's new grant ends its earlier one for the same user, so each person must be a user. */
export function userIdOf(workspace: string, person: string | null): string {
  return person === null ? workspace : `${workspace}_${person}`;
}

/** The provider's codes and tokens begin with their user. */
export function workspaceOfCredential(credential: string): string | undefined {
  return /^([a-z0-9][a-z0-9-]{0,39})(?:_\w{1,40})?:[\w-]{1,100}:[\w-]{1,200}$/.exec(
    credential,
  )?.[1];
}
