import * as z from "zod";
import { Event, EventType } from "../events.ts";
import { Done, Name, Nothing, pageSize, TaskRef, text } from "../fields.ts";
import { Hold } from "../holds.ts";
import { operation } from "../operation.ts";
import { LEAD_ROLES, OBSERVERS, OPERATORS, PERSON_ROLES, Role } from "../roles.ts";
import { Cost } from "../usage.ts";
import { Night, Settings } from "../views/settings.ts";
import { Task, TaskState } from "../views/tasks.ts";

export const whoami = operation({
  name: "whoami",
  summary: "Show which workspace and role this token has.",
  roles: Role.options,
  effect: "read",
  isPlumbing: true,
  input: Nothing,
  output: z.object({
    workspace: z.string(),
    role: Role,
    name: z.string(),
    session: z.string().nullable(),
    /** The id of the person in whose name it acts. */
    person: z.string().nullable(),
    /** Operations of its role that this caller does not have just now. */
    withheld: z.array(z.string()),
  }),
});

export const getWorkspace = operation({
  name: "get_workspace",
  summary: "Show the workspace's settings, totals, and anything that holds all its work.",
  roles: OBSERVERS,
  effect: "read",
  input: Nothing,
  output: z.object({
    workspace: z.string(),
    settings: Settings,
    tasks: z.record(TaskState, z.number()),
    open_asks: z.number(),
    cost_today_usd: z.number(),
    cost_today: Cost,
    is_paused: z.boolean(),
    is_stopped: z.boolean(),
    night: Night.nullable(),
    holds: z.array(Hold),
    server_time: z.number(),
  }),
});

export const updateSettings = operation({
  name: "update_settings",
  summary: "Change the settings that are given, and leave the rest.",
  roles: ["owner"],
  effect: "write",
  input: Settings.partial(),
  output: z.object({ settings: Settings }),
});

export const listEvents = operation({
  name: "list_events",
  summary:
    "Read history, oldest first. Without `after` it gives the newest events; pass `cursor` back as `after` to follow it.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({
    after: z.number().int().min(0).optional(),
    task: TaskRef.optional(),
    type: EventType.optional(),
    limit: pageSize(50),
  }),
  output: z.object({
    events: z.array(Event),
    cursor: z.number(),
    /** Events after the cursor have expired: read the current state again. */
    resync: z.boolean(),
  }),
});

export const note = operation({
  name: "note",
  summary: "Add a line to the decision log: what you decided, and why.",
  roles: OPERATORS,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({ text: text(2_000) }),
  output: Done,
});

export const listNotes = operation({
  name: "list_notes",
  summary: "Read the decision log, newest first.",
  roles: [...PERSON_ROLES, ...LEAD_ROLES],
  effect: "read",
  input: z.strictObject({
    lead: Name.optional(),
    before: z.number().int().optional(),
    limit: pageSize(50),
  }),
  output: z.object({
    notes: z.array(
      z.object({
        id: z.number(),
        at: z.number(),
        author: z.string(),
        lead: z.string().nullable(),
        text: z.string(),
        /** The tasks whose names or ids the text holds. */
        tasks: z.array(z.object({ id: z.string(), name: z.string() })),
      }),
    ),
  }),
});

export const getDigest = operation({
  name: "get_digest",
  summary: "Sum up a period (default: the last day): what merged, what it cost and what is stuck.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({ since: z.number().min(0).optional() }),
  output: z.object({
    since: z.number(),
    /** Each list holds at most the newest 50. */
    merged_count: z.number(),
    merged: z.array(Task),
    failed: z.array(Task),
    stuck: z.array(Task),
    ...Cost.shape,
  }),
});

export const getStatistics = operation({
  name: "get_statistics",
  summary: "Count merges, cost and gate failures for each day, oldest first.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({ days: pageSize(14, 90) }),
  output: z.object({
    days: z.array(
      z.object({
        day: z.string(),
        merges: z.number(),
        ...Cost.shape,
        gate_failures: z.number(),
      }),
    ),
  }),
});

export const getMetrics = operation({
  name: "get_metrics",
  summary: "Give the workspace's metrics in Prometheus text format.",
  roles: PERSON_ROLES,
  effect: "read",
  isPlumbing: true,
  input: Nothing,
  output: z.object({ text: z.string() }),
});
