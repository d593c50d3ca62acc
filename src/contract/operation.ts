import type * as z from "zod";
import type { Right, Role } from "./roles.ts";

/** The one declaration from which HTTP, OpenAPI, MCP, the client and `sluice call` all come. */
export interface Operation<
  Name extends string = string,
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> {
  readonly name: Name;
  /** Written for a model choosing a tool: what it does, and when to use it. */
  readonly summary: string;
  readonly roles: readonly Role[];
  /** More roles that may call it, but only with the token of a named person. */
  readonly personRoles?: readonly Role[];
  /** Which of those roles have each further right in this operation. */
  readonly rights?: Readonly<Partial<Record<Right, readonly Role[]>>>;
  /** A lead, other than the Tech lead, may call it only on a project of its area. */
  readonly isBoundToArea?: true;
  /** It is for leads that keep a memo, which a lone Tech lead does not. */
  readonly needsMemo?: true;
  /** Who must wait to make this write while the workspace is paused. Default: leads. */
  readonly pausedFor?: "nobody" | "leads" | "agents" | "everyone";
  /** A `destructive` write ends or removes something. */
  readonly effect: "read" | "write" | "destructive";
  /** The result holds a secret, so it is never stored for a replay. */
  readonly hasSecret?: true;
  /** For Sluice's own programs: not offered as an MCP tool. */
  readonly isPlumbing?: true;
  readonly input: Input;
  readonly output: Output;
}

export function operation<Name extends string, Input extends z.ZodType, Output extends z.ZodType>(
  declaration: Operation<Name, Input, Output>,
): Operation<Name, Input, Output> {
  return declaration;
}

export function rolesOf({ roles, personRoles = [] }: Operation): Role[] {
  return [...new Set([...roles, ...personRoles])];
}
