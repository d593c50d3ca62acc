import { backoffMs } from "../contract/backoff.ts";
import { Refusal, type RefusalBody } from "../contract/refusal.ts";

/** The part of `fetch` that the client uses, so that a lighter transport can stand in for it. */
export type Fetch = (
  url: string,
  init: { method: string; headers: Record<string, string>; body: string; signal?: AbortSignal },
) => Promise<{ readonly status: number; text(): Promise<string> }>;

export interface Connection {
  readonly url: string;
  /** A browser that is signed in has a cookie instead. */
  readonly token?: string;
  readonly fetch?: Fetch;
  /** How often to try again when the server cannot be reached. Default: 2. */
  readonly retries?: number;
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
  /** Default: a random one for each call. Null sends none. */
  readonly idempotencyKey?: string | null;
}

/** No answer came from Sluice, so the call may or may not have happened. */
export class Unreachable extends Error {
  constructor(url: string, cause: unknown) {
    super(`Sluice does not answer at ${url}.`, { cause });
    this.name = "Unreachable";
  }
}

const FIRST_RETRY_MS = 150;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export async function post<Result>(
  connection: Connection,
  path: string,
  input: unknown,
  { signal, idempotencyKey = randomKey() }: RequestOptions = {},
): Promise<Result> {
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (connection.token !== undefined) headers.authorization = `Bearer ${connection.token}`;
  if (idempotencyKey !== null) headers["idempotency-key"] = idempotencyKey;

  const send = connection.fetch ?? fetch;
  const url = connection.url.replace(/\/+$/, "") + path;
  const init = { method: "POST", headers, body: JSON.stringify(input), signal };

  for (let tries = 1; ; tries++) {
    try {
      const response = await send(url, init);
      return readReply(response.status, await response.text());
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error;
      if (tries > (connection.retries ?? 2)) throw new Unreachable(connection.url, error);
      await pause(backoffMs(tries, { firstMs: FIRST_RETRY_MS }));
    }
  }
}

function readReply<Result>(status: number, text: string): Result {
  const body: Result & { error?: RefusalBody } = JSON.parse(text);
  if (status === 200) return body;
  if (typeof body.error?.code === "string") throw Refusal.from(body.error);
  throw new Error(`The answer was HTTP ${status}, from something other than Sluice.`);
}

/** A key only has to be unique, and `crypto.randomUUID` is missing on plain-HTTP pages. */
export function randomKey(): string {
  const part = (): string => Math.random().toString(36).slice(2);
  return `${Date.now().toString(36)}-${part()}${part()}`;
}
