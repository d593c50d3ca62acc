import * as z from "zod";
import { Model, TimeZone } from "../fields.ts";
import { Cost } from "../usage.ts";

const Count = z.number().int().min(1).max(1_000_000);
const Dollars = z.number().min(0).max(1_000_000);

export const Settings = z.strictObject({
  max_running_tasks: Count.nullable(),
  model: Model.nullable(),
  time_zone: TimeZone,
  brakes: z.boolean().describe("Limit what leads and other agents start"),
  brake_max_running: Count,
  brake_max_starts_per_hour: Count,
  no_approvals: z.boolean().describe("Approve every ask as it is raised"),
  task_budget_usd: Dollars.nullable(),
  day_budget_usd: Dollars.nullable(),
  auto_loop_max_retries: Count,
  memory_mode: z.enum(["manual", "hybrid", "automatic"]),
  digest_hour: z.number().int().min(0).max(23).nullable().describe("When the morning alert goes"),
  event_retention_days: Count,
  transcript_retention_days: Count,
});
export type Settings = z.infer<typeof Settings>;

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
