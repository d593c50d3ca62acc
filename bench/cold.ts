import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatToken } from "../src/contract/token.ts";
import { withBareWorker } from "./bare-worker.ts";
import type { Figure } from "./figure.ts";
import { median } from "./local-server.ts";

const ROUNDS = 7;
const FREE_PLAN_CPU_MS = 10;

/** The built Worker before a workspace that answers at once, since an object's time is not its own. */
const WORKER_ALONE = `import { DurableObject } from "cloudflare:workers";
import app from "./imported.js";
export class Store extends DurableObject {}
const reply = { ok: true, json: JSON.stringify({ role: "owner", withheld: [] }) };
const env = { SLUICE_SECRET: "x".repeat(32), WORKSPACES: { getByName: () => ({ call: async () => reply }) } };
export default {
  fetch: (request, _, ctx) => request.url.endsWith("/ready") ? new Response() : app.fetch(request, env, ctx),
};`;

interface Probe {
  readonly path: string;
  readonly body?: object;
  readonly headers?: Record<string, string>;
}

function mcp(method: string, params: object): Probe {
  const headers = { "mcp-protocol-version": "2025-11-25" };
  return { path: "/mcp/bench", headers, body: { jsonrpc: "2.0", id: 1, method, params } };
}

function newerMcp(method: string): Probe {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": method };
  return { ...mcp(method, { _meta }), headers };
}

const PROBES: Record<string, Probe> = {
  "openapi.json": { path: "/v1/openapi.json" },
  "MCP initialize": mcp("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "0" },
  }),
  "MCP tools/list": mcp("tools/list", {}),
  "MCP tools/list, 2026 protocol": newerMcp("tools/list"),
  "MCP tools/call": mcp("tools/call", { name: "get_task", arguments: { task: "cart" } }),
  get_task: { path: "/v1/workspaces/bench/get_task", body: { task: "cart" } },
  "sync_machine of 1,000 jobs": {
    path: "/v1/workspaces/bench/sync_machine",
    body: { jobs: Array.from({ length: 1_000 }, (_, id) => ({ id: `job-${id}`, attempt: 1 })) },
  },
};

async function coldCpuMs(url: string, pid: number | undefined, probe: Probe): Promise<number> {
  const spentMs = (): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1e6;
  await (await fetch(`${url}/ready`)).text();
  const before = spentMs();
  const response = await fetch(url + probe.path, {
    method: probe.body ? "POST" : "GET",
    body: JSON.stringify(probe.body),
    headers: {
      authorization: `Bearer ${formatToken("bench", "0".repeat(40))}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...probe.headers,
    },
  });
  const text = await response.text();
  if (!response.ok || text.includes('"error":{"code"')) throw new Error(`It failed: ${text}`);
  await (await fetch(`${url}/ready`)).text();
  return spentMs() - before;
}

/** The processor time of a new Worker's first request, which only Linux reports finely enough. */
export async function measureColdRequests(program: string): Promise<Figure[]> {
  if (process.platform !== "linux") return [];
  const imported = readFileSync(join(dirname(program), "worker/index.js"), "utf8");
  const figures: Figure[] = [];
  for (const [name, probe] of Object.entries(PROBES)) {
    const samples: number[] = [];
    while (samples.length < ROUNDS) {
      const measure = (url: string, pid: number | undefined) => coldCpuMs(url, pid, probe);
      samples.push(await withBareWorker({ source: WORKER_ALONE, imported }, measure));
    }
    const value = median(samples);
    figures.push({ name: `Cold CPU: ${name}`, unit: "ms", value, at_most: FREE_PLAN_CPU_MS });
  }
  return figures;
}
