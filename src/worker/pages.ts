import { Refusal } from "../contract/refusal.ts";
import type { Call } from "./call.ts";

const POLICY = [
  "default-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
];

/** `formAction` is where a form on the page may end up, redirects included. */
export function pageHeaders(
  formAction: string = "'self'",
  ...more: string[]
): Record<string, string> {
  return {
    "content-security-policy": [...POLICY, `form-action ${formAction}`, ...more].join("; "),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
  };
}

const FILE = /^\/(?:assets\/.+|[\w-]+\.\w+)$/;

/** The dashboard's files. Any other path is one of its views. */
export async function servePage(c: Call): Promise<Response> {
  if (!c.env.ASSETS)
    throw new Refusal("not_found", "This deployment was built without the dashboard.");
  const url = new URL(c.req.url);
  const asset = await c.env.ASSETS.fetch(
    FILE.test(url.pathname) ? url : new URL("/index.html", url),
    { headers: c.req.raw.headers },
  );

  const response = new Response(asset.body, asset);
  for (const [name, value] of Object.entries(pageHeaders())) response.headers.set(name, value);
  // Vite puts a hash of each asset's content in its name.
  const isHashed = url.pathname.startsWith("/assets/") && asset.ok;
  response.headers.set(
    "cache-control",
    isHashed ? "public, max-age=31536000, immutable" : "no-cache",
  );
  return response;
}
