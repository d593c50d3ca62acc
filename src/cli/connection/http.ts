import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";

interface Request {
  readonly method?: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly signal?: AbortSignal;
}

/** As much of `fetch` as the client uses. Node's own takes longer to load than a command runs. */
export async function lightFetch(url: string, { body, ...options }: Request) {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(body);
  });
  return { status: response.statusCode ?? 0, text: () => text(response) };
}
