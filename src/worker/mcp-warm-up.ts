import { answerOnce, serveTools } from "./mcp-server.ts";

const HELLO = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "sluice", version: "0" },
};

/**
 * The SDK's code is compiled on its first use, which takes about all the CPU that the free plan gives
 * a request. A Worker's start has a far larger allowance, so that first use happens there.
 */
export async function warmUpMcp(): Promise<void> {
  const requests = { initialize: HELLO, "tools/list": {}, "tools/call": { name: "whoami" } };
  for (const [method, params] of Object.entries(requests)) {
    const server = serveTools({
      identify: async () => ({ role: "owner", withheld: [] }),
      call: async () => ({ ok: true, json: "{}" }),
    });
    await answerOnce(server, { jsonrpc: "2.0", id: 0, method, params });
  }
}
