import type { Tool } from "@modelcontextprotocol/server";
import { OPERATIONS } from "../contract/index.ts";
import { openApiDocument } from "./openapi.ts";
import { describeTool } from "./tool-descriptions.ts";

// Making these takes more CPU than the free plan gives a request. The build runs this module and
// bundles its values in its place, so each export must be plain JSON.

export const OPENAPI_JSON: string = JSON.stringify(openApiDocument());

export const TOOLS: Record<string, Tool> = Object.fromEntries(
  OPERATIONS.filter(({ isPlumbing }) => !isPlumbing).map((each) => [each.name, describeTool(each)]),
);
