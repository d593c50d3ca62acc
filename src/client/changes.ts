import { backoffMs } from "../contract/backoff.ts";
import type { Changed } from "../contract/index.ts";

/** The part of a WebSocket that browsers and the `ws` package share. */
export interface Socket {
  addEventListener(type: "open" | "close" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  send(text: string): void;
  close(): void;
}

export interface Subscriber {
  connect(url: string): Socket;
  /** Also after a reconnection. Changes may have been missed, so read everything again. */
  onOpen(): void;
  onChange(topics: readonly string[]): void;
  onLost(): void;
}

const PING_MS = 20_000;
const RECONNECT = { firstMs: 200, longestMs: 5_000 };

/** Keeps a workspace's socket open, through sleep and restarts. Returns the way to stop. */
export function subscribe(
  { url, workspace }: { readonly url: string; readonly workspace: string },
  subscriber: Subscriber,
): () => void {
  const address = `${url.replace(/^http/, "ws")}/v1/workspaces/${workspace}/socket`;
  let failures = 0;
  let stop = (): void => undefined;

  function open(): void {
    const socket = subscriber.connect(address);
    let isCurrent = true;
    let hasAnswered = false;

    // A connection that died in a sleep sends no close event. Only silence shows it.
    const heartbeat = setInterval(() => {
      if (!hasAnswered) return reconnect();
      hasAnswered = false;
      socket.send("ping");
    }, PING_MS);

    stop = () => {
      isCurrent = false;
      clearInterval(heartbeat);
      socket.close();
    };

    function reconnect(): void {
      if (!isCurrent) return;
      stop();
      const retry = setTimeout(open, backoffMs(++failures, RECONNECT) * (0.5 + Math.random()));
      stop = () => clearTimeout(retry);
      subscriber.onLost();
    }

    socket.addEventListener("close", reconnect);
    socket.addEventListener("error", reconnect);
    socket.addEventListener("open", () => {
      hasAnswered = true;
      failures = 0;
      subscriber.onOpen();
    });
    socket.addEventListener("message", ({ data }) => {
      hasAnswered = true;
      if (!isCurrent || data === "pong") return;
      const message: Changed = JSON.parse(String(data));
      if (message.type === "changed") subscriber.onChange(message.topics);
    });
  }

  open();
  return () => stop();
}
