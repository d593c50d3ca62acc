import { type CallToolResult, Server, type Tool } from "@modelcontextprotocol/server";
import { version } from "../../package.json";
import type { Reply } from "../contract/envelope.ts";
import { toJsonSchema } from "../contract/json-schema.ts";
import type { Operation } from "../contract/operation.ts";
import { CLIENT_ROLES, isAmong } from "../contract/roles.ts";
import { toolsOf } from "../contract/tools.ts";
import { ask, type Caller, invoke } from "./call.ts";

const INSTRUCTIONS =
  "Sluice runs coding agents on queued tasks, and merges a change only when its gates pass. A task that is not moving says why in `holds`.";

export interface McpCaller extends Caller {
  readonly workspace: string;
  readonly token: string;
  onReply?(reply: Reply): void;
}

/** Building a JSON Schema costs far more than a call, so each is built once. */
const described = new Map<string, Tool>();

function describeTool(operation: Operation, withOutput: boolean): Tool {
  const { name, summary, effect, input, output } = operation;
  const key = `${name} ${withOutput}`;
  const known = described.get(key);
  if (known) return known;

  const outputSchema = withOutput ? toJsonSchema(output, "output") : undefined;
  const tool = {
    name,
    description: summary,
    inputSchema: toJsonSchema(input, "input"),
    ...(outputSchema?.type === "object" && { outputSchema }),
    annotations: {
      readOnlyHint: effect === "read",
      destructiveHint: effect === "destructive",
      openWorldHint: false,
    },
  } as Tool;
  described.set(key, tool);
  return tool;
}

export function toolResult(reply: Reply): CallToolResult {
  if (reply.ok)
    return {
      content: [{ type: "text", text: reply.json }],
      structuredContent: JSON.parse(reply.json),
    };
  return {
    content: [{ type: "text", text: JSON.stringify({ error: reply.error }) }],
    isError: true,
  };
}

/** The token decides the tool list, and the workspace checks it again on every call. */
export function createMcpServer(caller: McpCaller): Server {
  const { workspace, token } = caller;
  const server = new Server(
    { name: "sluice", version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  server.setRequestHandler("tools/list", async () => {
    const { role, withheld } = await ask(caller, token, "whoami", {});
    return {
      tools: toolsOf(role, withheld).map((each) => describeTool(each, isAmong(CLIENT_ROLES, role))),
    };
  });

  server.setRequestHandler("tools/call", async ({ params }) => {
    const input = JSON.stringify(params.arguments ?? {});
    const reply = await invoke(caller, { workspace, token, operation: params.name, input });
    caller.onReply?.(reply);
    return toolResult(reply);
  });
  return server;
}
