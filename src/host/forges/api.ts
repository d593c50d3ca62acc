import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { throttling } from "@octokit/plugin-throttling";
import type * as z from "zod";
import { SECOND_MS } from "../../contract/limits.ts";
import {
  complaintIn,
  createGuard,
  describeTrouble,
  MOST_PAGES,
  type Reply,
  replyOf,
  nonsense,
} from "./trouble.ts";

const CACHED_REPLIES = 2_000;

export interface ApiOptions {
  /** What messages call the forge. */
  readonly name: string;
  readonly baseUrl: string;
  readonly owner: string;
  readonly repo: string;
  readonly token: string;
  /** How a list says that it goes on: by a `Link` header, or only by `X-Total-Count`. */
  readonly paging: "link" | "count";
  /** Space out writes, as GitHub asks. */
  readonly isPaced: boolean;
  /** GitHub's API version, without which a newer one would be chosen some day. */
  readonly version?: string;
  readonly timeoutMs?: number;
}

type Parameters = Record<string, unknown>;

export type Api = ReturnType<typeof createApi>;

/** One repository's REST API. A route is written from the repository on, as in `GET /pulls`. */
export function createApi(options: ApiOptions) {
  const { name, owner, repo, timeoutMs = 30 * SECOND_MS } = options;
  const octokit = connect(options);
  const cache = new Map<string, Reply>();
  const guard = createGuard(options);

  // A repeated read carries its ETag, and an unchanged answer costs nothing of the rate limit.
  octokit.hook.wrap("request", async (request, endpoint) => {
    const { method, url } = octokit.request.endpoint.parse(endpoint);
    const route = `${method} ${new URL(url).pathname}`;
    if (new URL(url).origin !== new URL(options.baseUrl).origin) throw nonsense(name, route);
    const cached = method === "GET" ? cache.get(url) : undefined;
    // Octokit's inner hooks keep this very object, so it is changed in place.
    if (cached) endpoint.headers["if-none-match"] = cached.headers.etag;
    const timedFetch: typeof fetch = (input, init) =>
      fetch(input, { ...init, signal: AbortSignal.timeout(timeoutMs) });
    endpoint.request = { ...endpoint.request, fetch: timedFetch };
    try {
      const reply = await request(endpoint);
      if (method !== "GET" || reply.status !== 200 || reply.data instanceof ReadableStream)
        return reply;
      if (typeof reply.data !== "object") throw nonsense(name, route);
      if (cache.size >= CACHED_REPLIES) cache.clear();
      if (reply.headers.etag) cache.set(url, structuredClone(reply));
      return reply;
    } catch (error) {
      if (cached && replyOf(error)?.status === 304) return structuredClone(cached);
      throw error;
    }
  });

  function guarded<Value>(route: string, call: (full: string) => Promise<Value>) {
    return guard(route, () => call(route.replace(" ", " /repos/{owner}/{repo}")));
  }

  function parse<Value>(route: string, schema: z.ZodType<Value>, data: unknown): Value {
    const parsed = schema.safeParse(data);
    if (!parsed.success) throw nonsense(name, route);
    return parsed.data;
  }

  /** Gives the reply if it is a success or has one of the `expected` statuses. */
  function attempt(route: string, parameters: Parameters, expected: readonly number[] = []) {
    return guarded(route, async (full): Promise<Reply> => {
      try {
        return await octokit.request(full, { owner, repo, ...parameters });
      } catch (error) {
        const reply = replyOf(error);
        const isLimit = describeTrouble(options, route, error).retryAfterMs !== undefined;
        if (reply && expected.includes(reply.status) && !isLimit) return reply;
        throw error;
      }
    });
  }

  async function* pages(route: string, full: string, parameters: Parameters) {
    const all = { owner, repo, ...parameters };
    if (options.paging === "link") {
      const replies = composePaginateRest.iterator(octokit, full, { ...all, per_page: 100 });
      for await (const { data } of replies) yield data;
      return;
    }
    for (let page = 1, seen = 0; ; page += 1) {
      const { data, headers } = await octokit.request(full, { ...all, page, limit: 50 });
      if (data !== null && !Array.isArray(data)) throw nonsense(name, route);
      yield data ?? [];
      seen += data?.length ?? 0;
      // Some lists ignore `page`, so only the count can say that there is more.
      if (!data?.length || !(seen < Number(headers["x-total-count"]))) return;
    }
  }

  /** Every page. A list that cannot be read to its end is an error, never a shorter list. */
  function list<Item>(route: string, schema: z.ZodType<Item>, parameters: Parameters = {}) {
    return guarded(route, async (full) => {
      const read: Item[][] = [];
      for await (const page of pages(route, full, parameters)) {
        if (read.push(parse(route, schema.array(), page)) > MOST_PAGES) throw nonsense(name, route);
      }
      return read.flat();
    });
  }

  return {
    attempt,
    parse,
    list,
    async call<Value>(route: string, schema: z.ZodType<Value>, parameters: Parameters = {}) {
      return parse(route, schema, (await attempt(route, parameters)).data);
    },
    /** Undefined when the answer is one of `absent`. */
    async find<Value>(
      route: string,
      schema: z.ZodType<Value>,
      parameters: Parameters,
      absent = [404],
    ) {
      const { status, data } = await attempt(route, parameters, absent);
      return absent.includes(status) ? undefined : parse(route, schema, data);
    },
    /** Empty where the token, the plan or the forge's version does not have this list. */
    async listIfAllowed<Item>(route: string, schema: z.ZodType<Item>, parameters: Parameters = {}) {
      const { status } = await attempt(route, { ...parameters, per_page: 100 }, [403, 404]);
      return status === 200 ? list(route, schema, parameters) : [];
    },
  };
}

function connect({ baseUrl, token, isPaced, version }: ApiOptions): Octokit {
  // A limit is not waited out here: it goes to the workspace, which shows it as a hold.
  const giveUp = () => false;
  const silent = () => undefined;
  const octokit = new (Octokit.plugin(throttling))({
    baseUrl,
    auth: token,
    userAgent: "sluice",
    log: { debug: silent, info: silent, warn: silent, error: silent },
    throttle: { enabled: isPaced, onRateLimit: giveUp, onSecondaryRateLimit: giveUp },
  });
  if (version !== undefined) pinVersion(octokit, version);
  return octokit;
}

/** A server that is too old or too new for the version says so, and is then asked without it. */
function pinVersion(octokit: Octokit, version: string): void {
  let isKnown = true;
  octokit.hook.wrap("request", async (request, endpoint) => {
    if (!isKnown) return request(endpoint);
    endpoint.headers["x-github-api-version"] = version;
    try {
      return await request(endpoint);
    } catch (error) {
      const reply = replyOf(error);
      if (!reply || ![400, 410].includes(reply.status) || !/version/i.test(complaintIn(reply)))
        throw error;
      isKnown = false;
      delete endpoint.headers["x-github-api-version"];
      return request(endpoint);
    }
  });
}
