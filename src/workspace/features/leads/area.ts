import { Refusal } from "../../../contract/refusal.ts";
import type { Role } from "../../../contract/roles.ts";
import type { Attempt, Tx } from "../../kernel/index.ts";
import { findLeadOf, keepsMemo, projectOfEntry, TECH } from "./store.ts";

const AREA_BOUND = new Set([
  "start_task",
  "start_session",
  "stack",
  "run_recipe",
  "drop",
  "pause_task",
  "resume_task",
  "set_priority",
  "approve_plan",
  "plan_pieces",
  "set_task_model",
  "stop",
  "archive",
  "resurrect",
  "set_group",
  "add_card",
  "update_card",
  "remove_card",
  "import_cards",
]);

/** Fails closed: a target that is missing, or in no project, is outside every area. */
export function checkArea(tx: Tx, { caller, operation, target }: Attempt): void {
  if (caller.role !== "lead" || !AREA_BOUND.has(operation.name)) return;
  const area = findLeadOf(tx, caller.session)?.area ?? [];
  if (target?.project && area.some((entry) => projectOfEntry(entry) === target.project)) return;
  throw new Refusal(
    "outside_area",
    "That is not something in your area. Ask the Tech lead with `send` (session: tech).",
  );
}

export function withheldTools(tx: Tx, role: Role): string[] {
  return role === "tech_lead" && !keepsMemo(tx, TECH)
    ? ["update_memo", "propose_pin", "direction"]
    : [];
}
