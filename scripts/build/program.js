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

/** Leaves a module that is loaded on demand to a bundle of its own. */
function apart(filter, path) {
  return {
    name: "apart",
    setup: (bundler) => bundler.onResolve({ filter }, () => ({ path, external: true })),
  };
}

/** Loading zod would take a quarter of a supervisor's start. */
const WITHOUT_ZOD = {
  name: "without-zod",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^zod$/ }, () => ({
      errors: [{ text: "The supervisor must not load zod. Import types with `import type`." }],
    })),
};

const PRICES_APART = apart(/^\.\/table\.ts$/, "./supervisor-prices.cjs");

/** These are slow to load, so each is a file of its own that is required when it is first needed. */
const LATE_LIBRARIES = [
  "fast-string-truncated-width",
  "fast-wrap-ansi",
  "jschardet",
  "iconv-lite",
  "https-proxy-agent",
];
const LIBRARIES_APART = LATE_LIBRARIES.map((name) =>
  apart(new RegExp(`^${name}$`), `./${name}.cjs`),
);

/** Chunks lie beside the entry points, so every module finds the others by `import.meta.url`. */
function bundle(name, entry, plugins = []) {
  return build({
    ...FOR_NODE,
    entryPoints: { [name]: entry },
    chunkNames: `${name}-[hash]`,
    plugins,
  });
}

/** A supervisor starts for every launch, and Node loads CommonJS 20 ms sooner than ES modules. */
function bundleAsCommonJs(name, entry, plugins = []) {
  return build({
    ...FOR_NODE,
    entryPoints: { [name]: entry },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: {},
    splitting: false,
    supported: { "dynamic-import": false },
    plugins,
  });
}

export async function buildProgram() {
  await Promise.all([
    // The frequent commands then load as one file, not as a dozen chunks shared with the rest.
    bundle("sluice", "src/cli/main.ts", [
      apart(/\/every-command\.ts$/, "./commands.js"),
      ...LIBRARIES_APART,
    ]),
    bundle("commands", "src/cli/every-command.ts", LIBRARIES_APART),
    ...LATE_LIBRARIES.map((name) => bundleAsCommonJs(name, name)),
    // The ACP SDK is five times the size of all the rest.
    bundleAsCommonJs("supervisor", "src/host/supervisor/main.ts", [
      apart(/\/acp\.ts$/, "./supervisor-acp.cjs"),
      PRICES_APART,
      WITHOUT_ZOD,
    ]),
    bundleAsCommonJs("network", "src/host/network/main.ts", [WITHOUT_ZOD]),
    bundleAsCommonJs("test-probe", "src/host/testing/probe.ts", [WITHOUT_ZOD]),
    bundleAsCommonJs("supervisor-acp", "src/host/drivers/acp.ts", [PRICES_APART]),
    bundleAsCommonJs("supervisor-prices", "src/host/prices/table.ts"),
  ]);
  chmodSync("dist/sluice.js", 0o755);
}
