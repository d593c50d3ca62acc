import * as z from "zod";
import { Model, TimeZone } from "../fields.ts";
import { defaultsOf, schemaOf, setting } from "../setting.ts";
import { Cost } from "../usage.ts";

const Count = z.number().int().min(1).max(1_000_000);
const Dollars = z.number().min(0).max(1_000_000);

export const WORKSPACE_SETTINGS = {
  task_budget_usd: setting(Dollars.nullable(), {
    default: null,
    section: "Budgets and brakes",
    label: "Dollars a task",
    help: "What one task may spend",
    placeholder: "No limit",
  }),
  day_budget_usd: setting(Dollars.nullable(), {
    default: null,
    section: "Budgets and brakes",
    label: "Dollars a day",
    help: "What all agents together may spend until midnight",
    placeholder: "No limit",
  }),
  max_running_tasks: setting(Count.nullable(), {
    default: null,
    section: "Budgets and brakes",
    label: "Tasks running at once",
    help: "Further tasks wait in the queue",
    placeholder: "As many as there are slots",
  }),
  auto_loop_max_retries: setting(Count, {
    default: 5,
    section: "Budgets and brakes",
    label: "Retries after a provider's error",
    help: "After this many, you are asked",
  }),
  brakes: setting(z.boolean(), {
    default: true,
    section: "Budgets and brakes",
    label: "Brakes",
    help: "Limit what leads and other agents start without asking you",
  }),
  brake_max_running: setting(Count, {
    default: 4,
    section: "Budgets and brakes",
    label: "Running at once",
    help: "The brakes hold at this many tasks and chats",
  }),
  brake_max_starts_per_hour: setting(Count, {
    default: 6,
    section: "Budgets and brakes",
    label: "Starts an hour",
    help: "The brakes hold at this many starts by agents",
  }),
  model: setting(Model.nullable(), {
    default: null,
    section: "Workspace",
    label: "Agent",
    help: "`profile` or `profile/model`, or one for each of plan, implement, review and scope",
    placeholder: "claude, or plan=claude, review=codex",
    control: "model",
  }),
  memory_mode: setting(z.enum(["manual", "hybrid", "automatic"]), {
    default: "hybrid",
    section: "Workspace",
    label: "With memory, agents may",
    help: "What happens when an agent saves a memory",
    choices: {
      hybrid: "Propose, beyond their own task",
      manual: "Save nothing",
      automatic: "Save anything",
    },
  }),
  time_zone: setting(TimeZone, {
    default: "UTC",
    section: "Workspace",
    label: "Time zone",
    help: "For the day's budget, the digest and new schedules",
  }),
  digest_hour: setting(z.number().int().min(0).max(23).nullable(), {
    default: 7,
    section: "Workspace",
    label: "Hour of the morning digest",
    help: "When the morning alert goes, from 0 to 23",
    placeholder: "None",
  }),
  event_retention_days: setting(Count, {
    default: 30,
    section: "Workspace",
    label: "Days to keep events",
    help: "Older events are deleted",
  }),
  transcript_retention_days: setting(Count, {
    default: 90,
    section: "Workspace",
    label: "Days to keep transcripts",
    help: "Counted from a transcript's last entry",
  }),
  no_approvals: setting(z.boolean(), {
    default: false,
    section: "Workspace",
    label: "Approve every ask as it is raised",
    help: "Nothing waits for you, not even protected files, escalations and brakes",
  }),
} satisfies Record<string, { section: "Budgets and brakes" | "Workspace" }>;

export const Settings = schemaOf(WORKSPACE_SETTINGS);
export type Settings = z.infer<typeof Settings>;
export const DEFAULT_SETTINGS: Settings = defaultsOf(WORKSPACE_SETTINGS);

export const Night = z.object({
  started_at: z.number(),
  until_at: z.number(),
  max_merges: z.number().nullable(),
  max_cost_usd: z.number().nullable(),
  merges: z.number(),
  ...Cost.shape,
  /** The bound that was reached, as a sentence. */
  stopped_by: z.string().nullable(),
});
export type Night = z.infer<typeof Night>;
