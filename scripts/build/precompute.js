import { build } from "esbuild";

const PRECOMPUTED = /\/precomputed\.ts$/;

/** Runs a module now, and gives the source of one that exports the same values as plain data. */
async function evaluate(path) {
  const options = { entryPoints: [path], bundle: true, format: "esm", write: false };
  const [{ contents }] = (await build(options)).outputFiles;
  const values = await import(
    `data:text/javascript;base64,${Buffer.from(contents).toString("base64")}`
  );
  const lines = Object.entries(values).map(
    ([name, value]) => `export const ${name} = ${JSON.stringify(value)};`,
  );
  return lines.join("\n");
}

/** An esbuild plugin that bundles the values of each `precomputed.ts` in its place. */
export const precompute = {
  name: "precompute",
  setup(bundler) {
    bundler.onLoad({ filter: PRECOMPUTED }, async ({ path }) => ({
      contents: await evaluate(path),
    }));
  },
};

export const precomputeForVite = {
  name: "precompute",
  load: { filter: { id: PRECOMPUTED }, handler: evaluate },
};
