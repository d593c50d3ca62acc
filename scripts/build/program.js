import { chmodSync } from "node:fs";
import { build } from "esbuild";

// The CommonJS libraries in an ES module bundle still call `require` for Node's own modules.
const REQUIRE = `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);`;

const FOR_NODE = {
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  outdir: "dist",
  banner: { js: REQUIRE },
  external: ["workerd", "bufferutil", "utf-8-validate"],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
  // A command loads only the chunks that it needs, which keeps `sluice status` quick.
  splitting: true,
};

/** Chunks lie beside the entry points, so every module finds the others by `import.meta.url`. */
export async function buildProgram() {
  const supervisor = "src/host/supervisor/main.ts";
  await Promise.all([
    build({ ...FOR_NODE, entryPoints: { sluice: "src/cli/main.ts" }, chunkNames: "cli-[hash]" }),
    build({ ...FOR_NODE, entryPoints: { supervisor }, chunkNames: "supervisor-[hash]" }),
  ]);
  chmodSync("dist/sluice.js", 0o755);
}
