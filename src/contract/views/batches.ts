import * as z from "zod";
import { Hold } from "../holds.ts";
import { Packet, PacketProgress } from "../jobs/packets.ts";

export const BatchPlan = z.object({
  packets: z.array(
    Packet.omit({ needs: true, boxes: true, context: true }).extend({ steps: z.number() }),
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

const Situation = z.enum([
  "no-config",
  "no-tasks",
  "pending-tasks",
  "active-batch",
  "completed-batch",
]);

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
    Packet.pick({ id: true, name: true, dependencies: true }).extend({
      task: z.string(),
      status: PacketStatus,
      wave: z.number(),
      lane: z.number().nullable(),
      ...PacketProgress.shape,
      iterations: z.number(),
      started_at: z.number().nullable(),
      ended_at: z.number().nullable(),
    }),
  ),
  elapsed_ms: z.number(),
  errors: z.array(z.string()),
  warnings: z.array(z.string()),
  holds: z.array(Hold),
  /** The task that takes the batch's branch through the gates to the base, unless it was dropped or failed. */
  integration: z.string().nullable(),
  /** Its state allows `orch_integrate`: with `force`, unless it is completed and its base is the project's. */
  can_integrate: z.boolean(),
  summary: z.string().nullable(),
  /** Between batches it is null until a host has looked for packets: call again. */
  situation: Situation.nullable(),
  /** What to do next. */
  advice: z.string(),
});
export type Batch = z.infer<typeof Batch>;

export const BatchSummary = z.object({
  id: z.string(),
  branch: z.string(),
  target: z.string(),
  phase: BatchPhase,
  created_at: z.number(),
  /** How many of its packets have landed on its branch. */
  succeeded: z.number(),
  total: z.number(),
  ...Batch.pick({ integration: true, can_integrate: true }).shape,
});
export type BatchSummary = z.infer<typeof BatchSummary>;
