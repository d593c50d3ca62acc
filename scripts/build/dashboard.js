import { build } from "vite";
import { precomputeForVite } from "./precompute.js";

/** zod tries `eval` as it loads, which the content security policy reports, and it is large. */
const refuseZod = {
  name: "refuse-zod",
  renderChunk(_, { moduleIds, name }) {
    if (moduleIds.some((id) => id.includes("/node_modules/zod/")))
      this.error(`The dashboard's ${name} loads zod. Take the values from a precomputed.ts.`);
  },
};

export async function buildDashboard() {
  await build({
    configFile: false,
    root: "src/dashboard",
    logLevel: "warn",
    plugins: [precomputeForVite, refuseZod],
    build: {
      outDir: "../../dist/dashboard",
      emptyOutDir: true,
      reportCompressedSize: false,
      // The content security policy allows fonts only from files.
      assetsInlineLimit: 0,
      rolldownOptions: {
        checks: { moduleLevelDirective: false },
        // All that the first page needs comes as one file, not as thirty small ones.
        output: { codeSplitting: { groups: [{ name: "shell", tags: ["$initial"] }] } },
      },
      chunkSizeWarningLimit: 600,
    },
  });
}
