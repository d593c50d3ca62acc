import { build } from "esbuild";
import { expect, test } from "vitest";
import { precompute } from "../scripts/build/precompute.js";
import * as fromSource from "../src/worker/precomputed.ts";

test("the build holds the contract's OpenAPI document and tools, and none of the code that makes them", async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ["src/worker/precomputed.ts"],
    plugins: [precompute],
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
  });
  const bundled = Buffer.from(outputFiles[0].contents).toString("base64");
  const { OPENAPI_JSON, TOOLS } = await import(`data:text/javascript;base64,${bundled}`);
  expect(JSON.parse(OPENAPI_JSON)).toEqual(JSON.parse(fromSource.OPENAPI_JSON));
  expect(TOOLS).toEqual(fromSource.TOOLS);
  expect(Object.keys(metafile.inputs)).toEqual(["src/worker/precomputed.ts"]);
});
