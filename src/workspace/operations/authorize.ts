import { words } from "../../contract/words.ts";
import type { Operation } from "../../contract/operation.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import { refuseWhileHalted } from "../features/controls/index.ts";
import { checkArea, withheldTools } from "../features/leads/index.ts";
import {
  type Attempt,
  type Caller,
  callingLead,
  type Handler,
  type Target,
  type Tx,
} from "../kernel/index.ts";

export function checkRole(tx: Tx, caller: Caller, operation: Operation): void {
  const named = [{ name: operation.name }];
  if (withheldTools(tx, caller.role).includes(operation.name)) {
    throw new Refusal("forbidden", phrase`${named} is not among your tools in this workspace.`);
  }
  if (operation.roles.includes(caller.role)) return;

  const forTechLead = caller.role === "lead" && operation.roles.includes("tech_lead");
  const advice = forTechLead
    ? phrase`Ask the Tech lead with \`send\` (session: tech).`
    : `It is for: ${operation.roles.map(words).join(", ")}.`;
  throw new Refusal(
    "forbidden",
    phrase`The role ${words(caller.role)} may not use ${named}. ${advice}`,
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
    if (isMissing) checkGuards(tx, { caller, operation, target: null });
    throw error;
  }

  const isConfined = caller.launch !== undefined && callingLead({ caller }) === null;
  if (isConfined && operation.effect !== "read" && !isOwn(caller, target)) {
    const message = phrase`A ${words(caller.role)} may use ${[{ name: operation.name }]} only on its own task, session and project.`;
    throw new Refusal("forbidden", message);
  }
  checkGuards(tx, { caller, operation, target });
  return target.value;
}

function checkGuards(tx: Tx, attempt: Attempt): void {
  refuseWhileHalted(tx, attempt);
  checkArea(tx, attempt);
}

/** The narrowest owner that the target names decides. */
function isOwn(caller: Caller, target: Target<unknown>): boolean {
  if (target.session) return target.session === caller.session;
  if (target.task) return target.task === caller.task;
  if (target.project) return target.project === caller.project;
  return true;
}
