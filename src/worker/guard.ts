import type { MiddlewareHandler } from "hono";
import { Refusal } from "../contract/refusal.ts";
import type { App } from "./call.ts";

/** Shorter than this, an owner's secret could be guessed, so it counts as none. */
const SHORTEST_SECRET = 16;

/** Routes that any site's script may call, since none of them acts on a cookie. */
const CROSS_ORIGIN = /^\/(?:\.well-known\/|oauth\/(?:token|register)$)/;

/** Stops a web page from reaching a local server, by a rebound name or from its own origin. */
export const guard: MiddlewareHandler<App> = async (c, next) => {
  c.set("requestId", crypto.randomUUID());
  const url = new URL(c.req.url);

  const hosts = c.env.SLUICE_HOSTS?.split(",").map((host) => host.trim());
  if (hosts && !hosts.includes(url.hostname) && !hosts.includes(url.host)) {
    throw new Refusal(
      "forbidden",
      `This server is not called ${url.hostname}. Use the address that it printed.`,
    );
  }
  const origin = c.req.header("origin");
  if (origin !== undefined && origin !== url.origin && !CROSS_ORIGIN.test(url.pathname)) {
    throw new Refusal("forbidden", "A page of another origin may not call this server.");
  }
  if ((c.env.SLUICE_SECRET?.length ?? 0) < SHORTEST_SECRET && url.pathname !== "/healthz") {
    const message = `This deployment has no owner secret, so it lets nobody in. Run \`sluice deploy\`, or set SLUICE_SECRET to ${SHORTEST_SECRET} or more random characters.`;
    throw new Refusal("unavailable", message);
  }
  await next();
};
