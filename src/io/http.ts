import type { Agent } from "node:http";
import type { Fetch } from "../client/index.ts";
import { SECOND_MS } from "../contract/limits.ts";

const SILENCE_MS = 30 * SECOND_MS;

/** The client's transport. Node's own `fetch` costs 20 MB, and loads for longer than a command runs. */
export async function httpFetch(
  url: string,
  { body, ...options }: Parameters<Fetch>[1] & { readonly agent?: Agent },
): ReturnType<Fetch> {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, timeout: SILENCE_MS }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
      response.on("error", reject);
      response.on("end", () =>
        resolve({ status: response.statusCode ?? 0, text: async () => text }),
      );
    });
    sent.on("timeout", () => sent.destroy(new Error("it went silent")));
    sent.on("error", reject).end(body);
  });
}
