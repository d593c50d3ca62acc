import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";

const WORKER = `import { DurableObject } from "cloudflare:workers";
export class Store extends DurableObject {
  constructor(ctx, env) {
    super(ctx, env);
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY, input TEXT)");
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, task INTEGER)");
  }
  add(input) {
    const { id } = this.ctx.storage.sql.exec("INSERT INTO tasks (input) VALUES (?) RETURNING id", JSON.stringify(input)).one();
    this.ctx.storage.sql.exec("INSERT INTO events (task) VALUES (?)", id);
    return { task: { id } };
  }
}
export default {
  fetch: async (request, env) => Response.json(await env.STORE.getByName("one").add(await request.json())),
};`;

const CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
  services = [
    (name = "data", disk = (path = "data", writable = true)),
    (name = "main", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js")],
      compatibilityDate = "2026-08-01",
      durableObjectStorage = (localDisk = "data"),
      durableObjectNamespaces = [(className = "Store", uniqueKey = "store", enableSql = true)],
      bindings = [(name = "STORE", durableObjectNamespace = "Store")],
    )),
  ],
);`;

/** The least that a durable write can cost on workerd: a Worker, an object, and two inserts. */
export async function withBareWorker<Result>(
  use: (url: string) => Promise<Result>,
): Promise<Result> {
  const cwd = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  mkdirSync(join(cwd, "data"));
  writeFileSync(join(cwd, "worker.js"), WORKER);
  writeFileSync(join(cwd, "config.capnp"), CONFIG);
  const workerd: string = createRequire(import.meta.url)("workerd").default;
  const server = spawn(workerd, ["serve", "config.capnp", "--control-fd=3"], {
    cwd,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  try {
    const [listening] = await once(server.stdio[3] as Readable, "data");
    return await use(`http://127.0.0.1:${JSON.parse(String(listening)).port}`);
  } finally {
    server.kill("SIGKILL");
    await once(server, "exit");
    rmSync(cwd, { recursive: true, force: true });
  }
}
