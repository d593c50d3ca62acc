import * as z from "zod";
import { Branch, Sha } from "../ids.ts";
import { Repository } from "./repository.ts";

const Positive = z.number().positive();

/** `.sluice/config.json`. */
export const BatchConfig = z.strictObject({
  task_areas: z
    .record(
      z.string(),
      z.strictObject({
        path: z.string().min(1),
        prefix: z.string().optional(),
        context: z.string().optional(),
      }),
    )
    .default({}),
  max_lanes: z.int().min(1).max(200).default(3),
  strict_waves: z.boolean().default(false),
  size_weights: z
    .strictObject({ S: Positive.default(1), M: Positive.default(2), L: Positive.default(4) })
    .prefault({}),
  on_task_failure: z.enum(["skip-dependents", "stop-wave", "stop-all"]).default("skip-dependents"),
  on_merge_failure: z.enum(["pause", "abort"]).default("pause"),
  merge: z
    .strictObject({
      verify: z.union([z.string().min(1), z.array(z.string().min(1))]).optional(),
      timeout_minutes: Positive.max(1_440).default(90),
    })
    .prefault({}),
  /** Minutes. */
  stall_timeout: Positive.max(1_440).default(30),
  /** Seconds. */
  abort_grace_period: z.number().min(0).max(86_400).default(60),
  max_worker_iterations: z.int().min(1).default(20),
  no_progress_limit: z.int().min(1).default(3),
  integration: z.enum(["manual", "supervised", "auto"]).default("manual"),
  autonomy: z.enum(["interactive", "supervised", "autonomous"]).default("supervised"),
});
export type BatchConfig = z.infer<typeof BatchConfig>;

/** A pending packet, with its dependencies resolved. */
export const Packet = z.object({
  id: z.string(),
  name: z.string(),
  folder: z.string(),
  size: z.enum(["S", "M", "L"]),
  review_level: z.number(),
  /** As written, finished ones too. */
  dependencies: z.array(z.string()),
  /** The ids of the pending packets among them. */
  needs: z.array(z.string()),
  file_scope: z.array(z.string()),
  /** The numbers of its steps, in order. */
  steps: z.array(z.number()),
  boxes: z.number(),
  /** The context file of its area. */
  context: z.string().optional(),
});
export type Packet = z.infer<typeof Packet>;

export const PlanProblem = z.object({
  code: z.string(),
  file: z.string(),
  line: z.number(),
  message: z.string(),
});
export type PlanProblem = z.infer<typeof PlanProblem>;

/** Read the config and the target's packets from the tip of `base`. */
export const ReadPacketsSpec = z.object({
  kind: z.literal("read_packets"),
  repository: Repository,
  base: Branch,
  target: z.string(),
  /** The user's own checkout, to warn of packets that the base lacks. */
  checkout: z.string().nullable(),
});
export const ReadPacketsResult = z.object({
  kind: z.literal("read_packets"),
  config: BatchConfig,
  packets: z.array(Packet),
  problems: z.array(PlanProblem),
  warnings: z.array(z.string()),
  has_config: z.boolean(),
  /** Where the base has pending packets, whatever the target. */
  backlog: z.array(z.object({ folder: z.string(), packets: z.number() })),
});

export const StepReview = z.object({
  step: z.number(),
  type: z.enum(["plan", "code"]),
  verdict: z.enum(["approve", "revise", "rethink", "unavailable"]),
  findings: z.string(),
});
export type StepReview = z.infer<typeof StepReview>;

/** What a launch in a packet's worktree needs. The host keeps `STATUS.md` and `.reviews/`. */
export const PacketTerms = z.object({
  folder: z.string(),
  reviews: z.array(StepReview),
  /** The commit against which a step's reviewer sees the diff. */
  baseline: z.union([Sha, z.string().regex(/^[0-9a-f]{7,39}$/)]).nullable(),
});
export type PacketTerms = z.infer<typeof PacketTerms>;

export const PacketProgress = z.object({
  /** The first incomplete step. */
  step: z.string().max(300).nullable(),
  ticked: z.int().min(0),
  boxes: z.int().min(0),
});
export type PacketProgress = z.infer<typeof PacketProgress>;

export const PacketState = z.object({
  /** The head holds `.DONE`. */
  is_done: z.boolean(),
  /** Null when `STATUS.md` cannot be read. */
  progress: PacketProgress.nullable(),
});
export type PacketState = z.infer<typeof PacketState>;
