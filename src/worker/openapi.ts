import { version } from "../../package.json";
import { OPERATIONS } from "../contract/index.ts";
import { type JsonSchema, toJsonSchema } from "../contract/json-schema.ts";
import type { Operation } from "../contract/operation.ts";
import { REFUSAL_STATUS } from "../contract/refusal.ts";

const REFUSAL: JsonSchema = {
  type: "object",
  required: ["error"],
  properties: {
    error: {
      type: "object",
      required: ["code", "message"],
      properties: { code: { enum: Object.keys(REFUSAL_STATUS) }, message: { type: "string" } },
    },
  },
};

function json(schema: JsonSchema): object {
  return { "application/json": { schema } };
}

function describe({ name, summary, roles, personRoles, effect, input, output }: Operation): object {
  const key = { name: "Idempotency-Key", in: "header", schema: { type: "string", maxLength: 200 } };
  return {
    operationId: name,
    summary,
    "x-roles": roles,
    "x-person-roles": personRoles,
    parameters: [
      { name: "workspace", in: "path", required: true, schema: { type: "string" } },
      ...(effect === "read" ? [] : [key]),
    ],
    requestBody: { required: true, content: json(toJsonSchema(input, "input")) },
    responses: {
      200: { description: "Done.", content: json(toJsonSchema(output, "output")) },
      default: {
        description: "Refused. Nothing changed.",
        content: json({ $ref: "#/components/schemas/Refusal" }),
      },
    },
  };
}

export function openApiDocument(): object {
  return {
    openapi: "3.1.0",
    info: { title: "Sluice", version, description: "A control plane for coding agents." },
    security: [{ token: [] }],
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Refusal: REFUSAL },
    },
    paths: Object.fromEntries(
      OPERATIONS.map((each) => [
        `/v1/workspaces/{workspace}/${each.name}`,
        { post: describe(each) },
      ]),
    ),
  };
}
