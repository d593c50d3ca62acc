import type { Operation } from "../../contract/operation.ts";
import { Refusal } from "../../contract/refusal.ts";
import { isAmong, LEAD_ROLES, type Role } from "../../contract/roles.ts";
import { hook, survey } from "./extension.ts";
import type { Handler, Target } from "./handler.ts";
import type { Caller, Tx } from "./tx.ts";

export interface Attempt {
  readonly caller: Caller;
  readonly operation: Operation;
  /** Null when the target does not exist, so that a guard can fail closed. */
  readonly target: Target<unknown> | null;
}

/** Further rules on who may do what. A guard refuses by throwing. */
export const guards = hook<Attempt>();

/** Operations that a role's table allows, and that it does not have in this workspace just now. */
export const withheldFrom = survey<Role, string>();

export function checkRole(tx: Tx, caller: Caller, operation: Operation): void {
  if (withheldFrom.of(tx, caller.role).includes(operation.name)) {
    throw new Refusal("forbidden", `${operation.name} is not among your tools in this workspace.`);
  }
  if (operation.roles.includes(caller.role)) return;

  const forTechLead = caller.role === "lead" && operation.roles.includes("tech_lead");
  const advice = forTechLead
    ? "Ask the Tech lead with `send` (session: tech)."
    : `It is for: ${operation.roles.join(", ")}.`;
  throw new Refusal(
    "forbidden",
    `The role ${caller.role} may not call ${operation.name}. ${advice}`,
  );
}

/** Loads the call's target, and refuses unless the caller may act on it. */
export function authorizeTarget(tx: Tx, caller: Caller, handler: Handler, input: unknown): unknown {
  const { operation } = handler;
  let target: Target<unknown>;
  try {
    target = handler.target(tx, input);
  } catch (error) {
    const isMissing = error instanceof Refusal && error.status === 404;
    if (isMissing) guards.run(tx, { caller, operation, target: null });
    throw error;
  }

  const isConfined = caller.launch !== undefined && !isAmong(LEAD_ROLES, caller.role);
  if (isConfined && operation.effect !== "read" && !isOwn(caller, target)) {
    const message = `A ${caller.role} may call ${operation.name} only on its own task, conversation and project.`;
    throw new Refusal("forbidden", message);
  }
  guards.run(tx, { caller, operation, target });
  return target.value;
}

/** The narrowest owner that the target names decides. */
function isOwn(caller: Caller, target: Target<unknown>): boolean {
  if (target.session) return target.session === caller.session;
  if (target.task) return target.task === caller.task;
  if (target.project) return target.project === caller.project;
  return true;
}
