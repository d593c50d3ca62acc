import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";

const configFor = (data: string) => `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
  services = [
    (name = "data", disk = (path = ${JSON.stringify(data)}, writable = true)),
    (name = "main", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "imported.js", esModule = embed "imported.js")],
      compatibilityDate = "2026-08-01",
      compatibilityFlags = ["nodejs_compat", "global_fetch_strictly_public"],
      durableObjectStorage = (localDisk = "data"),
      durableObjectNamespaces = [(className = "Store", uniqueKey = "sluice-Workspace", enableSql = true)],
      bindings = [(name = "STORE", durableObjectNamespace = "Store")],
    )),
  ],
);`;

/** Runs a Worker whose object is the class `Store`. Given a server's `data`, it opens its workspaces. */
export async function withBareWorker<Result>(
  { source, imported = "", data = "data" }: { source: string; imported?: string; data?: string },
  use: (url: string, pid: number | undefined) => Promise<Result>,
): Promise<Result> {
  const cwd = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  mkdirSync(join(cwd, "data"));
  writeFileSync(join(cwd, "worker.js"), source);
  writeFileSync(join(cwd, "imported.js"), imported);
  writeFileSync(join(cwd, "config.capnp"), configFor(data));
  const workerd: string = createRequire(import.meta.url)("workerd").default;
  const server = spawn(workerd, ["serve", "config.capnp", "--control-fd=3"], {
    cwd,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  try {
    const [listening] = await once(server.stdio[3] as Readable, "data");
    return await use(`http://127.0.0.1:${JSON.parse(String(listening)).port}`, server.pid);
  } finally {
    server.kill("SIGKILL");
    await once(server, "exit");
    rmSync(cwd, { recursive: true, force: true });
  }
}
