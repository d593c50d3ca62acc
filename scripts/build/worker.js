import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { parse } from "smol-toml";
import { precompute } from "./precompute.js";
import { workerdConfig } from "./workerd-config.js";

export const FOR_WORKERD = {
  bundle: true,
  format: "esm",
  target: "es2023",
  platform: "neutral",
  mainFields: ["module", "main"],
  conditions: ["workerd", "worker", "browser"],
  external: ["cloudflare:*", "node:*"],
  loader: { ".sql": "text" },
  outdir: "dist/worker",
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
};

/** Bundles the Worker, and describes it to bare workerd as wrangler.toml does to Cloudflare. */
export async function buildWorker() {
  const wrangler = parse(readFileSync("wrangler.toml", "utf8"));
  mkdirSync("dist/dashboard", { recursive: true });
  if (!existsSync(wrangler.main)) return;
  await build({
    ...FOR_WORKERD,
    plugins: [precompute],
    entryPoints: { index: wrangler.main, assets: "src/cli/local-server/assets.ts" },
  });
  writeFileSync("dist/worker/workerd.capnp", workerdConfig(wrangler));

  // `sluice deploy` uploads this same bundle, so it needs neither the source nor a bundler.
  const assets = Object.assign({}, wrangler.assets, { directory: "dashboard" });
  const deployment = { ...wrangler, main: "worker/index.js", no_bundle: true, assets };
  writeFileSync("dist/wrangler.json", JSON.stringify(deployment, null, 2));
}
