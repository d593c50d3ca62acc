import {
  CLIENT_CAPABILITIES_META_KEY,
  classifyInboundRequest,
  InMemoryTransport,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { serveTools } from "./mcp-server.ts";

const HELLO = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "sluice", version: "0" },
};
const _meta = { [PROTOCOL_VERSION_META_KEY]: "2026-07-28", [CLIENT_CAPABILITIES_META_KEY]: {} };

const FIRST_REQUESTS = [
  { method: "initialize", params: HELLO },
  { method: "tools/list", params: {} },
  { method: "tools/call", params: { name: "whoami" } },
  { method: "tools/list", params: { _meta } },
  { method: "tools/call", params: { name: "whoami", _meta } },
];

/**
 * The SDK's code is compiled on its first use, which takes about all the CPU that the free plan gives
 * a request. A Worker's start has a far larger allowance, so that first use happens there.
 */
export async function warmUpMcp(): Promise<void> {
  for (const request of FIRST_REQUESTS) await rehearse({ jsonrpc: "2.0", id: 0, ...request });
}

/** HTTP cannot be served while a Worker starts. The stdio entry also speaks both protocols. */
async function rehearse(request: JSONRPCRequest): Promise<void> {
  classifyInboundRequest({ httpMethod: "POST", body: request });
  const [near, far] = InMemoryTransport.createLinkedPair();
  const answered = new Promise((resolve) => (near.onmessage = resolve));
  const createServer = () =>
    serveTools({
      identify: async () => ({ role: "owner", withheld: [] }),
      call: async () => ({ ok: true, json: "{}" }),
    });
  serveStdio(createServer, { transport: far });
  await near.send(request);
  await answered;
}
