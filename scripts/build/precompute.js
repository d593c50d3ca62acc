import { build } from "esbuild";

/** An esbuild plugin that runs each `precomputed.ts` now, and bundles the values that it exports. */
export const precompute = {
  name: "precompute",
  setup(bundler) {
    bundler.onLoad({ filter: /\/precomputed\.ts$/ }, async ({ path }) => {
      const options = { entryPoints: [path], bundle: true, format: "esm", write: false };
      const [{ contents }] = (await build(options)).outputFiles;
      const values = await import(
        `data:text/javascript;base64,${Buffer.from(contents).toString("base64")}`
      );
      const lines = Object.entries(values).map(
        ([name, value]) => `export const ${name} = ${JSON.stringify(value)};`,
      );
      return { contents: lines.join("\n") };
    });
  },
};
