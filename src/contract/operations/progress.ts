import * as z from "zod";
import { line, pageSize, SessionRef } from "../fields.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, CONTRIBUTORS, LAUNCH_ROLES, PERSON_ROLES } from "../roles.ts";

const REPORTERS = [...CONTRIBUTORS, ...CLIENT_ROLES, ...LAUNCH_ROLES] as const;

const session = SessionRef.optional().describe("The session; a launch leaves it out");
const progress_id = line(200);
const sequence = z.number().int().positive().describe("Rises with each call for this bar");
const step = line(500).nullable().optional();
const Amount = z.number().min(0).nullable().optional();

const Bar = z.object({
  id: z.string(),
  session: z.string(),
  task: z.string().nullable(),
  launch: z.string().nullable(),
  activity_key: z.string(),
  label: z.string(),
  step: z.string().nullable(),
  current: z.number().nullable(),
  total: z.number().nullable(),
  status: z.enum(["running", "succeeded", "failed", "interrupted"]),
  sequence: z.number(),
  revision: z.number(),
  is_dismissed: z.boolean(),
  /** False once dismissed, or five seconds after a success. */
  is_visible: z.boolean(),
  created_at: z.number(),
  updated_at: z.number(),
});
const OneBar = z.object({ bar: Bar });

export const createProgressBar = operation({
  name: "create_progress_bar",
  summary:
    "Show the owner a bar for a long activity. Give current and total only if you know them.",
  roles: REPORTERS,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({
    session,
    activity_key: line(100),
    label: line(200),
    step,
    current: Amount,
    total: Amount,
  }),
  output: OneBar,
});

export const updateProgressBar = operation({
  name: "update_progress_bar",
  summary: "Move a bar, at most once a second. Values are absolute; null clears one.",
  roles: REPORTERS,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({ session, progress_id, sequence, step, current: Amount, total: Amount }),
  output: OneBar,
});

export const finishProgressBar = operation({
  name: "finish_progress_bar",
  summary: "End a bar. It completes no checklist item.",
  roles: REPORTERS,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({
    session,
    progress_id,
    sequence,
    outcome: z.enum(["succeeded", "failed"]),
    step,
  }),
  output: OneBar,
});

export const listProgressBars = operation({
  name: "list_progress_bars",
  summary: "List a session's bars, oldest first, finished ones included.",
  roles: [...REPORTERS, "viewer"],
  effect: "read",
  input: z.strictObject({
    session,
    limit: pageSize(50, 100),
    offset: z.number().int().min(0).default(0),
  }),
  output: z.object({
    items: z.array(Bar),
    total_count: z.number(),
    next_offset: z.number().nullable(),
    server_time: z.number(),
  }),
});

export const listVisibleBars = operation({
  name: "list_visible_bars",
  summary: "List the newest bars that a status view should draw, across the workspace.",
  roles: PERSON_ROLES,
  effect: "read",
  isPlumbing: true,
  input: z.strictObject({}),
  output: z.object({ items: z.array(Bar), server_time: z.number() }),
});

export const dismissProgressBar = operation({
  name: "dismiss_progress_bar",
  summary: "Hide a bar for good. It cancels nothing.",
  roles: CONTRIBUTORS,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({ session: SessionRef, progress_id }),
  output: OneBar,
});
