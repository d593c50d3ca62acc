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

/** Bundled apart, the frequent commands load as one file, not as a dozen chunks shared with the rest. */
const everyCommandApart = {
  name: "every-command-apart",
  setup(build) {
    build.onResolve({ filter: /\/every-command\.ts$/ }, () => ({
      path: "./commands.js",
      external: true,
    }));
  },
};

/** Chunks lie beside the entry points, so every module finds the others by `import.meta.url`. */
function bundle(name, entry, plugins = []) {
  return build({
    ...FOR_NODE,
    entryPoints: { [name]: entry },
    chunkNames: `${name}-[hash]`,
    plugins,
  });
}

export async function buildProgram() {
  await Promise.all([
    bundle("sluice", "src/cli/main.ts", [everyCommandApart]),
    bundle("commands", "src/cli/every-command.ts"),
    bundle("supervisor", "src/host/supervisor/main.ts"),
  ]);
  chmodSync("dist/sluice.js", 0o755);
}
