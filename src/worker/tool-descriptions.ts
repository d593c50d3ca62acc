import type { Tool } from "@modelcontextprotocol/server";
import { toJsonSchema } from "../contract/json-schema.ts";
import type { Operation } from "../contract/operation.ts";

export function describeTool({ name, summary, effect, input, output }: Operation): Tool {
  const outputSchema = toJsonSchema(output, "output");
  return {
    name,
    description: summary,
    inputSchema: toJsonSchema(input, "input"),
    ...(outputSchema.type === "object" && { outputSchema }),
    annotations: {
      readOnlyHint: effect === "read",
      destructiveHint: effect === "destructive",
      openWorldHint: false,
    },
  } as Tool;
}
