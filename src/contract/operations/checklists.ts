import * as z from "zod";
import { line, listOf, Model, Reference, TaskRef, text } from "../fields.ts";
import { operation } from "../operation.ts";
import { CONTRIBUTORS, PERSON_ROLES } from "../roles.ts";
import { Finding } from "../views/tasks.ts";

const EDITORS = [...CONTRIBUTORS, "worker"] as const;

const task = TaskRef.optional().describe("A launch leaves it out");
const Status = z.enum(["pending", "in_progress", "done"]);
const ItemRole = z.enum(["work", "finalization"]);

const Verification = z.strictObject({
  method: text(500),
  summary: text(2_000),
  checks: listOf(
    z.strictObject({ name: line(300), status: z.enum(["passed", "failed", "not_run"]) }),
  ),
});
const Item = z.object({
  id: z.string(),
  title: z.string(),
  status: Status,
  is_acceptance_criterion: z.boolean(),
  role: ItemRole,
  sort_order: z.number(),
  verification: Verification.nullable(),
});
const AutoLoop = z.object({
  enabled: z.boolean(),
  is_ready: z.boolean(),
  session_mode: z.enum(["per_task", "continuous"]),
  iterations: z.number(),
  stopped_by: z.enum(["completed", "stall", "error", "user-action"]).nullable(),
});

export const listItems = operation({
  name: "list_items",
  summary: "Read the task's checklist and the state of its auto-loop.",
  roles: [...PERSON_ROLES, "worker", "planner", "reader", "handoff", "final_reviewer"],
  effect: "read",
  input: z.strictObject({ task }),
  output: z.object({ items: z.array(Item), auto_loop: AutoLoop.nullable() }),
});

export const createItem = operation({
  name: "create_item",
  summary: "Add a checklist item that one launch can finish. It goes last by default.",
  roles: EDITORS,
  effect: "write",
  input: z.strictObject({
    task,
    title: line(500),
    is_acceptance_criterion: z.boolean().optional(),
    role: ItemRole.optional(),
    sort_order: z.number().optional(),
  }),
  output: z.object({ item: Item }),
});

export const updateItem = operation({
  name: "update_item",
  summary: "Edit an item, or record checks that failed or did not run while it stays open.",
  roles: EDITORS,
  effect: "write",
  input: z.strictObject({
    task,
    item_id: Reference,
    title: line(500).optional(),
    status: Status.optional(),
    is_acceptance_criterion: z.boolean().optional(),
    verification: Verification.optional(),
  }),
  output: z.object({ item: Item }),
});

export const markItemDone = operation({
  name: "mark_item_done",
  summary: "Finish an item. Under auto-loop it needs at least one check, and all of them passed.",
  roles: EDITORS,
  effect: "write",
  input: z.strictObject({ task, item_id: Reference, verification: Verification.optional() }),
  output: z.object({ item: Item }),
});

export const markAutoLoopReady = operation({
  name: "mark_auto_loop_ready",
  summary: "End grooming: the checklist is ready to be worked. It does not switch the loop on.",
  roles: EDITORS,
  effect: "write",
  input: z.strictObject({ task }),
  output: z.object({ auto_loop: AutoLoop }),
});

export const setAutoLoop = operation({
  name: "set_auto_loop",
  summary: "Switch auto-loop on or off. An agent does this only when the owner asks.",
  roles: EDITORS,
  rights: { act_unasked: CONTRIBUTORS },
  effect: "write",
  input: z.strictObject({ task, enabled: z.boolean() }),
  output: z.object({ auto_loop: AutoLoop }),
});

const Handoff = z.object({
  id: z.string(),
  state: z.enum([
    "stopping",
    "generating",
    "starting",
    "completed",
    "failed",
    "cancelled",
    "interrupted",
  ]),
  source: z.string(),
  target: z.string().nullable(),
  model: z.string().nullable(),
  report: z.string().nullable(),
  error: z.string().nullable(),
});
const FinalReview = z.object({
  state: z.enum(["running", "pass", "changes_requested", "no_verdict"]),
  summary: z.string().nullable(),
  findings: z.array(Finding),
});

export const startHandoff = operation({
  name: "start_handoff",
  summary: "Move a task to a new session, engine or model, with a report from the old one.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({
    task: TaskRef,
    model: Model.optional(),
    report: z.boolean().default(true).describe("Have the old session write a report"),
    request_id: line(128).optional(),
    source: Reference.optional().describe("Refused if this is no longer its session"),
  }),
  output: z.object({ handoff: Handoff }),
});

export const cancelHandoff = operation({
  name: "cancel_handoff",
  summary: "Call a handoff off, and go back to the old session.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: z.object({ handoff: Handoff }),
});

export const getHandoff = operation({
  name: "get_handoff",
  summary: "Show a task's newest handoff and final review.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({ task: TaskRef }),
  output: z.object({ handoff: Handoff.nullable(), final_review: FinalReview.nullable() }),
});

export const submitSessionHandoff = operation({
  name: "submit_session_handoff",
  summary:
    "Hand in the report for your successor: goal, decisions, progress, dead ends, next action.",
  roles: ["handoff"],
  effect: "write",
  input: z.strictObject({ report: text(24_000) }),
  output: z.object({ next: z.string() }),
});

export const startFinalReview = operation({
  name: "start_final_review",
  summary: "Have a fresh read-only launch judge the whole task, and give its agent the result.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ task: TaskRef, model: Model.optional() }),
  output: z.object({ final_review: FinalReview }),
});

export const submitFinalReview = operation({
  name: "submit_final_review",
  summary: "Give your verdict on the whole task. You must call this before you end.",
  roles: ["final_reviewer"],
  effect: "write",
  input: z.strictObject({
    verdict: z.enum(["pass", "changes_requested"]),
    summary: text(4_000),
    findings: listOf(Finding).optional(),
  }),
  output: z.object({ next: z.string() }),
});
