import { OPERATIONS } from "./index.ts";
import type { Operation } from "./operation.ts";
import type { Role } from "./roles.ts";

/** The operations that a role is shown as MCP tools. Each costs a model context, so no others. */
export function toolsOf(role: Role, withheld: readonly string[] = []): Operation[] {
  return OPERATIONS.filter(
    ({ name, roles, isPlumbing }) =>
      !isPlumbing && roles.includes(role) && !withheld.includes(name),
  ).sort((a, b) => (a.name < b.name ? -1 : 1));
}
