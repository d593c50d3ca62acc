import type { Event, EventType } from "../../../contract/events.ts";
import { getSession, isInboxFull, post } from "../../core/sessions/index.ts";
import { getTask } from "../../core/tasks/index.ts";
import { oneLine, type Tx } from "../../kernel/index.ts";
import { listLeads, TECH } from "./store.ts";

/** What the Tech lead hears of. `progress` also shows that its turns are not idle talk. */
const NEWS: Partial<Record<EventType, "progress" | "notice">> = {
  task_started: "notice",
  task_merged: "progress",
  task_ended: "progress",
  task_escalated: "notice",
  task_woken: "notice",
  task_rebased: "notice",
  task_moved: "notice",
  gate_passed: "progress",
  gate_failed: "notice",
  plan_submitted: "progress",
  landing_void: "notice",
  merged_outside_gates: "notice",
  commit_not_landed: "notice",
  base_rewritten: "notice",
  base_red: "notice",
  base_green: "progress",
  batch_changed: "progress",
  recipe_run: "notice",
  bound_reached: "notice",
  profile_logged_out: "notice",
};

/** A start is news only for a task that had to queue: otherwise its starter was told at once. */
function isNews(tx: Tx, { type, task }: Event): boolean {
  if (type !== "task_started" || task === null) return true;
  return getTask(tx, task).created_at < tx.now - 1_000;
}

export function tellTechLead(tx: Tx, event: Event): void {
  const weight = NEWS[event.type];
  const lead = weight && listLeads(tx).find(({ kind }) => kind === TECH);
  // A lead's own acts never wake it.
  if (!lead || tx.caller?.session === lead.session || !isNews(tx, event)) return;
  // Its digest has the truth, so a lead that is far behind loses nothing by missing a line.
  if (isInboxFull(tx, getSession(tx, lead.session))) return;

  const text = `- ${oneLine(event.text, 400)}${event.task === null ? "" : ` [task ${event.task}]`}`;
  const key = `event:${tx.ports.sha256(text).slice(0, 24)}`;
  post(tx, lead.session, {
    text,
    key,
    author: { kind: "event", name: "event" },
    isProgress: weight === "progress",
  });
}
