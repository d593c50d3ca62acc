import type { Operation } from "../../../contract/operation.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { AREA_ROLES, isAmong, type Role } from "../../../contract/roles.ts";
import type { Attempt, Tx } from "../../kernel/index.ts";
import { findLeadOf, keepsMemo, projectOfEntry, TECH } from "./store.ts";

/** Fails closed: a target that is missing, or in no project, is outside every area. */
export function checkArea(tx: Tx, { caller, operation, target }: Attempt): void {
  if (!isAmong(AREA_ROLES, caller.role) || !operation.isBoundToArea) return;
  const area = findLeadOf(tx, caller.session)?.area ?? [];
  if (target?.project && area.some((entry) => projectOfEntry(entry) === target.project)) return;
  throw new Refusal(
    "outside_area",
    phrase`That is not something in your area. Ask the Tech lead with \`send\` (session: tech).`,
  );
}

/** Operations that a role may call, and that it does not have in this workspace just now. */
export function withheldTools(tx: Tx, role: Role): string[] {
  if (role !== "tech_lead" || keepsMemo(tx, TECH)) return [];
  return Object.values<Operation>(operations).flatMap(({ name, needsMemo }) =>
    needsMemo ? name : [],
  );
}
