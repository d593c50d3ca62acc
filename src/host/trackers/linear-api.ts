import { LinearClient, LinearError, LinearErrorType, RatelimitedLinearError } from "@linear/sdk";
import * as z from "zod";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { MOST_PAGES, nonsense } from "../forges/trouble.ts";
import { HostError } from "../wording/host-error.ts";

const TIMEOUT_MS = 30 * SECOND_MS;

type Variables = Record<string, unknown>;

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

export function pageOf<Item>(item: z.ZodType<Item>) {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() });
  return z.object({ nodes: z.array(item), pageInfo });
}
type Page<Item> = z.infer<ReturnType<typeof pageOf<Item>>>;

function describeTrouble(error: unknown): HostError {
  if (!(error instanceof LinearError) || error.status === undefined)
    return new HostError(`Linear does not answer: ${messageOf(error)}`);
  const isLimited = error.raw?.response?.errors?.some(
    ({ extensions }) => Reflect.get(extensions ?? {}, "code") === "RATELIMITED",
  );
  if (error instanceof RatelimitedLinearError || isLimited) {
    const waitMs =
      Number(error.raw?.response?.headers?.get("retry-after")) * SECOND_MS || MINUTE_MS;
    return new HostError("Linear's rate limit is reached.", waitMs);
  }
  if (error.status === 401)
    return new HostError("Linear rejects the key. Give the host a new one.");
  if (error.status >= 500) return new HostError(`Linear is failing: HTTP ${error.status}.`);
  const said = error.errors?.[0]?.message;
  if (said === undefined) return nonsense("Linear");
  const fix =
    error.type === LinearErrorType.Forbidden
      ? " Give the key the right to read and write this team's issues."
      : "";
  return new HostError(`Linear refused: ${said.slice(0, 300)}${fix}`);
}

export type LinearApi = ReturnType<typeof openLinearApi>;

/** The SDK's models make a request for each relation, so its client is given whole queries. */
export function openLinearApi(apiKey: string, apiUrl: string | undefined) {
  async function ask<Value>(
    query: string,
    variables: Variables,
    schema: z.ZodType<Value>,
  ): Promise<Value> {
    const { client } = new LinearClient({
      apiKey,
      apiUrl,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { data } = await client.rawRequest(query, variables).catch((error: unknown) => {
      throw describeTrouble(error);
    });
    const parsed = schema.safeParse(data);
    if (!parsed.success) throw nonsense("Linear");
    return parsed.data;
  }

  /** Every page. The query takes `$after`. */
  async function list<Item>(
    query: string,
    variables: Variables,
    schema: z.ZodType<Page<Item>>,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let after: string | null | undefined;
    for (let page = 0; page < MOST_PAGES; page += 1) {
      const { nodes, pageInfo } = await ask(query, { ...variables, after }, schema);
      items.push(...nodes);
      if (!pageInfo.hasNextPage) return items;
      after = pageInfo.endCursor;
    }
    throw nonsense("Linear");
  }
  return { ask, list };
}
