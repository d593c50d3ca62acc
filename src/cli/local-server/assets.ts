interface Bindings {
  readonly FILES: { fetch(url: string): Promise<Response> };
}

const CONTENT_TYPES: Record<string, string> = {
  html: "text/html; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  svg: "image/svg+xml",
  png: "image/png",
  woff2: "font/woff2",
  webmanifest: "application/manifest+json",
};

async function findFile(files: Bindings["FILES"], path: string): Promise<Response | undefined> {
  const type = CONTENT_TYPES[path.slice(path.lastIndexOf(".") + 1)];
  if (type === undefined) return undefined;
  const file = await files.fetch(`http://files${path}`);
  if (!file.ok) return undefined;

  // Files under /assets have a hash of their content in their name.
  const cache = path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache";
  return new Response(file.body, { headers: { "content-type": type, "cache-control": cache } });
}

/** Stands in, on bare workerd, for Cloudflare's static assets in single-page mode. */
export default {
  async fetch(request: Request, { FILES }: Bindings): Promise<Response> {
    return (
      (await findFile(FILES, new URL(request.url).pathname)) ??
      (await findFile(FILES, "/index.html")) ??
      new Response("The dashboard is not built. Run: npm run build", { status: 404 })
    );
  },
};
