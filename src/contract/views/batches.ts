import * as z from "zod";
import { Hold } from "../fields.ts";

export const BatchPlan = z.object({
  packets: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      folder: z.string(),
      size: z.enum(["S", "M", "L"]),
      review_level: z.number(),
      dependencies: z.array(z.string()),
      file_scope: z.array(z.string()),
      steps: z.number(),
    }),
  ),
  waves: z.array(z.array(z.string())),
  /** Lanes count from 1; times are in size weights. */
  schedule: z.array(
    z.object({ id: z.string(), lane: z.number(), start: z.number(), end: z.number() }),
  ),
  warnings: z.array(z.string()),
});
export type BatchPlan = z.infer<typeof BatchPlan>;

export const BatchPhase = z.enum([
  "idle",
  "launching",
  "planning",
  "executing",
  "merging",
  "completed",
  "paused",
  "stopped",
  "failed",
]);
export type BatchPhase = z.infer<typeof BatchPhase>;

export const PacketStatus = z.enum([
  "pending",
  "running",
  "succeeded",
  "failed",
  "stalled",
  "skipped",
  "blocked",
]);
export type PacketStatus = z.infer<typeof PacketStatus>;

export const Batch = z.object({
  /** Null while the project has had no batch. */
  id: z.string().nullable(),
  project: z.string(),
  phase: BatchPhase,
  branch: z.string().nullable(),
  base: z.string().nullable(),
  wave: z.number(),
  waves: z.number(),
  lanes: z.number(),
  counts: z.record(PacketStatus, z.number()),
  packets: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      task: z.string(),
      status: PacketStatus,
      wave: z.number(),
      lane: z.number().nullable(),
      dependencies: z.array(z.string()),
      step: z.string().nullable(),
      ticked: z.number(),
      boxes: z.number(),
      iterations: z.number(),
      started_at: z.number().nullable(),
      ended_at: z.number().nullable(),
    }),
  ),
  elapsed_ms: z.number(),
  errors: z.array(z.string()),
  warnings: z.array(z.string()),
  holds: z.array(Hold),
  /** The task that takes the batch's branch through the gates to the base. */
  integration: z.string().nullable(),
  summary: z.string().nullable(),
  /** What to do next. */
  advice: z.string(),
});
export type Batch = z.infer<typeof Batch>;
