import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** An HTTP server on a free loopback port, closed when the test ends. */
export async function serveOnLoopback(listener: RequestListener, port = 0) {
  const server = createServer(listener);
  // Closing an idle connection could cross a request on it, and Codex would not try again.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The page of a list that a request asks for, with a `Link` header if there is more. */
export function paginate(address: URL, whole: unknown, usualSize: number) {
  if (!Array.isArray(whole)) return { page: whole, link: {} };
  const size = Math.min(100, Number(address.searchParams.get("per_page") ?? usualSize));
  const number = Number(address.searchParams.get("page") ?? 1);
  const next = new URL(address);
  next.searchParams.set("page", String(number + 1));
  const link = number * size < whole.length ? { link: `<${next.href}>; rel="next"` } : {};
  return { page: whole.slice((number - 1) * size, number * size), link };
}
