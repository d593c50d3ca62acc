import {
  type CallToolResult,
  InMemoryTransport,
  type JSONRPCMessage,
  type JSONRPCRequest,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import { version } from "../../package.json";
import type { Reply } from "../contract/envelope.ts";
import { CLIENT_ROLES, isAmong, type Role } from "../contract/roles.ts";
import { toolsOf } from "../contract/tools.ts";
import { ask, type Caller, invoke } from "./call.ts";
import { TOOLS } from "./precomputed.ts";

const INSTRUCTIONS =
  "Sluice runs coding agents on queued tasks, and merges a change only when its gates pass. A task that is not moving says why in `holds`.";

interface Identity {
  readonly role: Role;
  readonly withheld: readonly string[];
}

export interface McpCaller extends Caller {
  readonly workspace: string;
  readonly token: string;
  /** If this request has asked the workspace already. */
  readonly identity?: Identity;
  onReply?(reply: Reply): void;
}

/** Only an outside client is given the schemas of results, which would fill an agent's context. */
function listTools(role: Role, withheld: readonly string[]): Tool[] {
  const tools = toolsOf(role, withheld).flatMap(({ name }) => TOOLS[name] ?? []);
  return isAmong(CLIENT_ROLES, role) ? tools : tools.map(({ outputSchema: _, ...tool }) => tool);
}

export function toolResult(reply: Reply): CallToolResult {
  if (reply.ok)
    return {
      content: [{ type: "text", text: reply.json }],
      structuredContent: JSON.parse(reply.json),
    };
  // A model reads the names as they are, so the parts would only repeat the message.
  const { parts: _, ...error } = reply.error;
  return { content: [{ type: "text", text: JSON.stringify({ error }) }], isError: true };
}

interface ToolBackend {
  readonly identify: () => Promise<Identity>;
  readonly call: (operation: string, input: string) => Promise<Reply>;
}

export function serveTools({ identify, call }: ToolBackend): Server {
  const server = new Server(
    { name: "sluice", version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler("tools/list", async () => {
    const { role, withheld } = await identify();
    return { tools: listTools(role, withheld) };
  });
  server.setRequestHandler("tools/call", async ({ params }) =>
    toolResult(await call(params.name, JSON.stringify(params.arguments ?? {}))),
  );
  return server;
}

/** The token decides the tool list, and the workspace checks it again on every call. */
export function createMcpServer(caller: McpCaller): Server {
  const { workspace, token } = caller;
  return serveTools({
    identify: async () => caller.identity ?? ask(caller, token, "whoami", {}),
    async call(operation, input) {
      const reply = await invoke(caller, { workspace, token, operation, input });
      caller.onReply?.(reply);
      return reply;
    },
  });
}

/** A server keeps nothing between messages, so each gets one of its own. */
export async function answerOnce(server: Server, request: JSONRPCRequest): Promise<JSONRPCMessage> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const { promise, resolve } = Promise.withResolvers<JSONRPCMessage>();
  near.onmessage = resolve;
  await server.connect(far);
  await near.send(request);
  return promise;
}
