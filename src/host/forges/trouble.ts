import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { HostError } from "../wording/host-error.ts";
import { USE_CLASSIC_TOKEN } from "./cures.ts";

export const MOST_PAGES = 100;

export function nonsense(service: string, route = "a request"): HostError {
  return new HostError(
    `${service} answered ${route} with something that its API does not describe.`,
  );
}

/** A repository, and what messages call its forge. */
export interface Named {
  readonly name: string;
  readonly owner: string;
  readonly repo: string;
}

export interface Reply {
  readonly status: number;
  readonly url: string;
  readonly headers: {
    readonly etag?: string;
    readonly [name: string]: string | number | undefined;
  };
  readonly data: unknown;
}

/** The forge's answer inside an error of Octokit's, if there was an answer. */
export function replyOf(error: unknown): Reply | undefined {
  const failure: Error & { response?: Reply } = error instanceof Error ? error : new Error();
  return failure.response;
}

export function complaintIn({ data }: Reply): string {
  if (typeof data !== "object" || data === null || !("message" in data)) return "";
  const details = "errors" in data && data.errors ? ` ${JSON.stringify(data.errors)}` : "";
  return `${String(data.message)}${details}`.slice(0, 500);
}

/** Turns any failure into a `HostError`, and sends nothing while a rate limit lasts. */
export function createGuard(forge: Named) {
  let limit: { readonly error: HostError; readonly until: number } | undefined;

  return async function guard<Value>(route: string, call: () => Promise<Value>): Promise<Value> {
    // Carrying on through a rate limit risks a ban.
    if (limit && Date.now() < limit.until) {
      throw new HostError(limit.error.message, limit.until - Date.now());
    }
    try {
      return await call();
    } catch (error) {
      const trouble = error instanceof HostError ? error : describeTrouble(forge, route, error);
      if (trouble.retryAfterMs)
        limit = { error: trouble, until: Date.now() + trouble.retryAfterMs };
      throw trouble;
    }
  };
}

/** Says why a request failed, and what would mend it. */
export function describeTrouble(
  { name, owner, repo }: Named,
  route: string,
  error: unknown,
): HostError {
  const reply = replyOf(error);
  if (!reply) return new HostError(`${name} does not answer: ${messageOf(error)}`);

  const waitMs = rateLimitWaitMs(reply);
  if (waitMs !== undefined) {
    const until = new Date(Date.now() + waitMs).toISOString().slice(11, 16);
    return new HostError(`${name}'s rate limit is reached, until ${until} UTC.`, waitMs);
  }
  const said = complaintIn(reply);
  if (reply.status === 401)
    return new HostError(`${name} rejects the token. Give the host a new one.`);
  if (reply.status === 403) {
    const fix = howToPermit(route, reply);
    return new HostError(`${name} does not let the token ${route}. ${fix} ${said}`.trim());
  }
  if (reply.status === 404) {
    return new HostError(
      `${name} finds nothing at ${route} in ${owner}/${repo}. Check the name, and that the token may see it.`,
    );
  }
  const kind = reply.status >= 500 ? "is failing" : "refused";
  return new HostError(`${name} ${kind}: HTTP ${reply.status} for ${route}. ${said}`.trim());
}

function howToPermit(route: string, reply: Reply): string {
  const { headers } = reply;
  const said = complaintIn(reply);
  if (headers["x-github-sso"]) return "Authorize it for the organization's single sign-on.";
  if (/\/check-(runs|suites)$/.test(route) && /personal access token/i.test(said))
    return USE_CLASSIC_TOKEN;
  const needed =
    headers["x-accepted-github-permissions"] ||
    headers["x-accepted-oauth-scopes"] ||
    /required=\[(.+?)\]/.exec(said)?.[1];
  return needed ? `Give it the permission ${needed}.` : "Give it write access to the repository.";
}

function rateLimitWaitMs(reply: Reply): number | undefined {
  const { status, headers } = reply;
  if (status !== 403 && status !== 429) return undefined;
  const retryAfterMs = Number(headers["retry-after"]) * SECOND_MS;
  if (retryAfterMs > 0) return retryAfterMs;
  if (headers["x-ratelimit-remaining"] === "0") {
    const untilResetMs = Number(headers["x-ratelimit-reset"]) * SECOND_MS - Date.now();
    return untilResetMs > 0 ? untilResetMs + SECOND_MS : MINUTE_MS;
  }
  return status === 429 || /rate limit/i.test(complaintIn(reply)) ? MINUTE_MS : undefined;
}
