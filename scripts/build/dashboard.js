import { build } from "vite";

export async function buildDashboard() {
  await build({
    configFile: false,
    root: "src/dashboard",
    logLevel: "warn",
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
