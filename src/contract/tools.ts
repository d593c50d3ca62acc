import { OPERATIONS } from "./index.ts";
import { type Operation, rolesOf } from "./operation.ts";
import type { Role } from "./roles.ts";

/** The operations that a role is shown as MCP tools. Each costs a model context, so no others. */
export function toolsOf(role: Role, withheld: readonly string[] = []): Operation[] {
  return OPERATIONS.filter(
    (each) => !each.isPlumbing && rolesOf(each).includes(role) && !withheld.includes(each.name),
  ).sort((a, b) => (a.name < b.name ? -1 : 1));
}
