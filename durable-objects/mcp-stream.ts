import { DurableObject } from "cloudflare:workers";
import { SECOND_MS } from "../src/contract/limits.ts";
import { type Environment, type McpStreamCalls, workspaceStub } from "./environment.ts";
import { isSameSecret } from "./ports.ts";

export interface StreamOwner {
  readonly workspace: string;
  readonly token: string;
}

const HEARTBEAT_MS = 15 * SECOND_MS;
/** Each beat is a subrequest, of which the free plan allows 1,000 until the next request arrives. */
const MOST_IDLE_BEATS = 900;

/** One open stream of MCP's older HTTP+SSE transport. It only relays, and stores nothing. */
export class McpStream extends DurableObject<Environment> implements McpStreamCalls {
  #open: (StreamOwner & { writer: WritableStreamDefaultWriter<string> }) | undefined;
  #heartbeat: number | null = null;
  #idleBeats = 0;

  /** The request is for the address to which the client must post its messages. */
  override fetch(request: Request): Response {
    const workspace = request.headers.get("workspace") ?? "";
    const token = request.headers.get("token") ?? "";
    const { readable, writable } = new TextEncoderStream();
    this.#open = { workspace, token, writer: writable.getWriter() };
    this.#heartbeat = setInterval(() => void this.#beat({ workspace, token }), HEARTBEAT_MS);

    const { pathname, search } = new URL(request.url);
    this.#write(`event: endpoint\ndata: ${pathname}${search}\n\n`);
    return new Response(readable, {
      headers: { "content-type": "text/event-stream", "cache-control": "no-cache" },
    });
  }

  isOpenFor(token: string): boolean {
    return this.#open !== undefined && isSameSecret(token, this.#open.token);
  }

  send(json: string): void {
    this.#idleBeats = 0;
    this.#write(`event: message\ndata: ${json}\n\n`);
  }

  #write(text: string): void {
    this.#open?.writer.write(text).catch(() => this.#close());
  }

  /** Finds a client that has gone, and a token that has been revoked. */
  async #beat({ workspace, token }: StreamOwner): Promise<void> {
    const call = { operation: "whoami", input: "{}", token, requestId: "heartbeat", origin: "" };
    const isBackedUp = (this.#open?.writer.desiredSize ?? 0) < 0;
    const isSpent = ++this.#idleBeats > MOST_IDLE_BEATS;
    if (isBackedUp || isSpent || !(await workspaceStub(this.env, workspace).call(call)).ok)
      this.#close();
    else this.#write(": alive\n\n");
  }

  #close(): void {
    clearInterval(this.#heartbeat);
    this.#open?.writer.close().catch(() => undefined);
    this.#open = undefined;
  }
}
