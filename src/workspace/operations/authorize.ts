import { words } from "../../contract/words.ts";
import { type Operation, rolesOf } from "../../contract/operation.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import { projectOfWork, requesterOf } from "../core/work/index.ts";
import { refuseWhileHalted } from "../features/controls/index.ts";
import { checkArea, withheldTools } from "../features/leads/index.ts";
import {
  type Attempt,
  type Caller,
  callingLead,
  findPerson,
  findToken,
  type Handler,
  isInSight,
  sees,
  sightOfToken,
  type Target,
  type Tx,
  wholeWorkspace,
} from "../kernel/index.ts";

/** Why a caller does not have an operation that its role may have. */
export function whyWithheld(tx: Tx, caller: Caller, handler: Handler): string | undefined {
  const { operation } = handler;
  if (!rolesOf(operation).includes(caller.role)) return undefined;
  // A token with a lesser role than its maker's is for a program, which must not manage their things.
  if (!operation.roles.includes(caller.role) && findPerson(tx, caller.person)?.role !== caller.role)
    return caller.person === undefined
      ? `needs a person's own token, and this ${words(caller.role)}'s token is nobody's.`
      : "needs a token with your own role, and this one has a lesser role.";
  if (caller.sight !== null && handler.target === wholeWorkspace)
    return "is about the whole workspace, and you are limited to some projects.";
  const isLeadsOwn = withheldTools(tx, caller.role).includes(operation.name);
  return isLeadsOwn ? "is not among your tools in this workspace." : undefined;
}

export function checkRole(tx: Tx, caller: Caller, handler: Handler): void {
  const { operation } = handler;
  const named = [{ name: operation.name }];
  const withheld = whyWithheld(tx, caller, handler);
  if (withheld !== undefined) throw new Refusal("forbidden", phrase`${named} ${withheld}`);
  if (rolesOf(operation).includes(caller.role)) return;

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

  // Lookups find only what the caller may see, so this is for one that forgot to ask.
  if (!target.heedsSight && !sees(tx, target.project))
    throw new Refusal("forbidden", "That is outside the projects to which you are limited.");
  refuseOthersWork(tx, caller, operation, target);

  const isConfined = caller.launch !== undefined && callingLead({ caller }) === null;
  if (isConfined && operation.effect !== "read" && !isOwn(caller, target)) {
    const message = phrase`A ${words(caller.role)} may use ${[{ name: operation.name }]} only on its own task, session and project.`;
    throw new Refusal("forbidden", message);
  }
  checkGuards(tx, { caller, operation, target });
  return target.value;
}

/** A named member, or a client in their name, changes only the tasks and chats that they asked for. */
function refuseOthersWork(
  tx: Tx,
  caller: Caller,
  operation: Operation,
  target: Target<unknown>,
): void {
  if (operation.effect === "read" || !(target.task ?? target.session)) return;
  if (findPerson(tx, caller.person)?.role !== "member") return;
  if (requesterOf(tx, target) === caller.person) return;
  const message = phrase`A member may use ${[{ name: operation.name }]} only on their own tasks and chats. Ask a maintainer.`;
  throw new Refusal("forbidden", message);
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

/** A hint about a transcript names its session. The other hints name nothing. */
export function visibleTopics(tx: Tx, hash: string, topics: readonly string[]): string[] {
  const token = findToken(tx, hash);
  const sight = token ? sightOfToken(tx, token) : [];
  return topics.filter((topic) => {
    const [, session] = topic.split(":");
    return session === undefined || isInSight(sight, projectOfWork(tx, { session }));
  });
}
