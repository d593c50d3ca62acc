import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT, type Sandbox } from "./sandbox.ts";

/** Installs the built program in the sandbox's `installed`, where a test may change what surrounds it. */
export function copyBuild(sandbox: Sandbox): string {
  const dist = sandbox.folder("installed/dist");
  cpSync(join(ROOT, "dist"), dist, { recursive: true, verbatimSymlinks: true });
  cpSync(join(ROOT, "package.json"), join(dist, "../package.json"));
  const packages = sandbox.folder("installed/node_modules");
  for (const name of ["workerd", "zod"])
    symlinkSync(join(ROOT, "node_modules", name), join(packages, name));
  return join(dist, "sluice.js");
}
