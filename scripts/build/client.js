import { spawnSync } from "node:child_process";
import { build } from "esbuild";

/** The package's export: the typed client, which runs wherever `fetch` does. */
export async function buildClient() {
  await build({
    entryPoints: ["src/client/index.ts"],
    outfile: "dist/client.js",
    bundle: true,
    format: "esm",
    target: "es2022",
  });
  const tsc = spawnSync("node_modules/.bin/tsc", ["-p", "scripts/build/client.tsconfig.json"], {
    stdio: ["ignore", 2, 2],
  });
  if (tsc.status !== 0) throw new Error("The client's type declarations could not be written.");
}
