import { Agent, type IncomingMessage, request } from "node:http";

interface Request {
  readonly method?: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly signal?: AbortSignal;
}

const SILENCE_MS = 30_000;

/** Plain HTTP is to a server nearby, where sharing one connection is quicker than opening several. */
const nearby = new Agent({ keepAlive: true, maxSockets: 1 });

function readAll(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = "";
    response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
    response.on("end", () => resolve(text)).on("error", reject);
  });
}

/** As much of `fetch` as the client uses. Node's own takes longer to load than a command runs. */
export async function lightFetch(url: string, { body, ...options }: Request) {
  const agent = url.startsWith("https:") ? (await import("node:https")).globalAgent : nearby;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(url, { ...options, agent }, resolve).on("error", reject);
    sent.setTimeout(SILENCE_MS, () => sent.destroy(new Error("it went silent"))).end(body);
  });
  return { status: response.statusCode ?? 0, text: () => readAll(response) };
}
