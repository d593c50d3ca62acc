import { WebSocket } from "ws";
import { backoffMs } from "../../contract/backoff.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import type { StoredLink } from "../home/links.ts";

const PING_MS = 30 * SECOND_MS;
const RETRY = { firstMs: 100, longestMs: 30 * SECOND_MS };

/** A socket on which the workspace says "sync now". It is only a hint, and may be down. */
export function openDoorbell({ url, workspace, token }: StoredLink, onRing: () => void) {
  const address = `${url.replace(/^http/, "ws")}/v1/workspaces/${workspace}/socket`;
  let socket: WebSocket | undefined;
  let retry: NodeJS.Timeout | undefined;
  let failures = 0;
  let isAnswered = true;
  let isClosed = false;
  const isUp = () => socket?.readyState === WebSocket.OPEN;

  function connect(): void {
    retry = undefined;
    const headers = { authorization: `Bearer ${token}` };
    socket = new WebSocket(address, {
      headers,
      handshakeTimeout: PING_MS,
      perMessageDeflate: false,
    });
    socket.on("open", () => {
      [failures, isAnswered] = [0, true];
      // It may have rung while it was down.
      onRing();
    });
    socket.on("message", (data) => {
      isAnswered = true;
      if (Buffer.isBuffer(data) && data.toString() === "ring") onRing();
    });
    // Every error is followed by a close, and the link reports a server that is away.
    socket.on("error", () => undefined);
    socket.on("close", () => {
      if (isClosed) return;
      // A deploy drops every socket at once, so they come back at different times.
      retry = setTimeout(connect, backoffMs(++failures, RETRY) * (0.5 + Math.random()));
    });
  }

  const heartbeat = setInterval(() => {
    if (!isUp()) return;
    if (isAnswered) socket?.send("ping");
    else socket?.terminate();
    isAnswered = false;
  }, PING_MS);
  connect();

  return {
    isUp,
    /** After a sleep or an outage, the socket may be dead without knowing it. */
    reconnect(): void {
      failures = 0;
      if (retry === undefined) return socket?.terminate();
      clearTimeout(retry);
      connect();
    },
    close(): void {
      isClosed = true;
      clearInterval(heartbeat);
      clearTimeout(retry);
      socket?.terminate();
    },
  };
}
