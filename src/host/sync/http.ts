import type { Fetch } from "../../client/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";

const SILENCE_MS = 30 * SECOND_MS;

/** The client's transport. Node's own `fetch` would cost every process some 20 MB more. */
export const httpFetch: Fetch = async (url, { method, headers, body, signal }) => {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, signal, timeout: SILENCE_MS }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
      response.on("error", reject);
      response.on("end", () =>
        resolve({ status: response.statusCode ?? 0, text: async () => text }),
      );
    });
    sent.on("timeout", () => sent.destroy(new Error("The server went silent.")));
    sent.on("error", reject).end(body);
  });
};
