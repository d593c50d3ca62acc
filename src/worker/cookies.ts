import { getCookie } from "hono/cookie";
import { PAGE_KEY } from "../contract/page-key.ts";
import { bearerOf, type Call, requireToken } from "./call.ts";

/** Browsers share cookies between the ports of a host, so each local server names its own. */
function cookiePrefix(c: Call): string {
  const { port } = new URL(c.req.url);
  return port === "" ? "sluice_session." : `sluice_session_${port}.`;
}

/** A browser holds one cookie for each workspace that it is signed in to. */
export function cookieName(c: Call, workspace: string): string {
  return cookiePrefix(c) + workspace;
}

/** The workspaces that a browser has a cookie for. Whether each still works is not looked up. */
export function cookieWorkspaces(c: Call): string[] {
  const prefix = cookiePrefix(c);
  const names = Object.keys(getCookie(c)).filter((name) => name.startsWith(prefix));
  return names.map((name) => name.slice(prefix.length)).sort();
}

/** A browser's token: its cookie, and the page's key if it was given one. */
export function browserTokenOf(c: Call, workspace: string): string {
  const key = c.req.header(PAGE_KEY) ?? c.req.query(PAGE_KEY) ?? "";
  return (getCookie(c, cookieName(c, workspace)) ?? "") + key;
}

/** The bearer token, or else the cookie, which counts only on a request of this site's own page. */
export function requireTokenOf(c: Call, workspace: string): string {
  const isOwnPage = c.req.header("origin") !== undefined || c.req.method === "GET";
  const token = bearerOf(c) ?? (isOwnPage ? browserTokenOf(c, workspace) : undefined);
  return requireToken(token, workspace);
}
