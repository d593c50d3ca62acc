import * as z from "zod";
import { line, Model, Priority, text } from "../fields.ts";
import { Hold } from "../holds.ts";
import {
  ChangedFile,
  LaunchOutcome,
  NewTests,
  OldTests,
  Pull,
  TestSummary,
} from "../jobs/index.ts";
import { LIMITS } from "../limits.ts";
import { Usage } from "../usage.ts";

export const OPEN_STATES = ["queued", "working", "gating", "landing"] as const;
export const OUTCOMES = ["merged", "done", "dropped", "failed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const TaskState = z.enum([...OPEN_STATES, ...OUTCOMES]);
export type TaskState = z.infer<typeof TaskState>;

export const GateName = z.enum([
  "ci",
  "proof",
  "review",
  "scope",
  "protected",
  "message",
  "mergeable",
  "blocked",
  "stack",
  "base",
]);
export type GateName = z.infer<typeof GateName>;

export const GateVerdict = z.object({
  gate: GateName,
  verdict: z.enum(["pass", "wait", "fail", "escalate", "off"]),
  sha: z.string(),
  reason: z.string(),
});
export type GateVerdict = z.infer<typeof GateVerdict>;

export const Finding = z.strictObject({
  message: text(4_000),
  blocking: z.boolean(),
  file: line(LIMITS.path_chars).optional(),
  line: z.number().int().min(0).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const Task = z.object({
  id: z.string(),
  name: z.string(),
  project: z.string(),
  state: TaskState,
  /** Every reason that it is not moving right now. */
  holds: z.array(Hold),
  branch: z.string(),
  base: z.string().nullable(),
  head: z.string().nullable(),
  merged_sha: z.string().nullable(),
  /** The task that is undoing its merge, or has done so. */
  reverted_by: z.object({ id: z.string(), name: z.string(), state: TaskState }).nullable(),
  gates: z.array(GateVerdict),
  priority: Priority,
  /** Its place in the queue, from 1, while it is ready and among the first hundred. */
  position: z.number().nullable(),
  armed: z.boolean(),
  /** The name of the person who asked for it. */
  requested_by: z.string().nullable(),
  machine: z.string().nullable(),
  /** Its current session. */
  session: z.string().nullable(),
  /** Its agent is in a turn. */
  is_running: z.boolean(),
  pull: Pull.nullable(),
  /** The labelled issue that it was made from. */
  issue: z.object({ reference: z.string(), url: z.string() }).nullable(),
  group: z.string().nullable(),
  archived: z.boolean(),
  status_line: z.string().nullable(),
  end_reason: z.string().nullable(),
  usage: Usage,
  created_at: z.number(),
  started_at: z.number().nullable(),
  ended_at: z.number().nullable(),
});
export type Task = z.infer<typeof Task>;

export const Launch = z.object({
  id: z.string(),
  session: z.string(),
  role: z.string(),
  model: z.string(),
  machine: z.string(),
  outcome: LaunchOutcome.nullable(),
  error: z.string().nullable(),
  reply: z.string(),
  usage: Usage,
  started_at: z.number(),
  ended_at: z.number().nullable(),
});
export type Launch = z.infer<typeof Launch>;

/** What the `proof` gate went by. A part that needed no run is null. */
export const Proof = z.object({
  tests: TestSummary,
  old_tests: OldTests.nullable(),
  new_tests: NewTests.nullable(),
});
export type Proof = z.infer<typeof Proof>;

export const Revision = z.object({
  sha: z.string(),
  created_at: z.number(),
  files: z.array(ChangedFile),
  lines_added: z.number(),
  lines_removed: z.number(),
  gates: z.array(GateVerdict),
  check_log: z.string().nullable(),
  proof: Proof.nullable(),
  findings: z.array(Finding),
});
export type Revision = z.infer<typeof Revision>;

/** The evidence on which a task merged. */
export const Receipt = z.object({
  landing: z.string(),
  head: z.string(),
  base_sha: z.string(),
  /** The base just before this task's own commit. */
  before_sha: z.string(),
  candidate: z.string(),
  merged_sha: z.string(),
  /** The other tasks that were tested with it. */
  train: z.array(z.string()),
  gates: z.array(GateVerdict),
  /** How the candidate was tested. */
  checks: z.array(z.string()),
  proof: Proof.optional(),
  review: z.object({ models: z.array(z.string()), findings: z.array(Finding) }).nullable(),
  approvals: z.array(z.object({ by: z.string(), at: z.number(), waived: z.array(GateName) })),
  armed_by: z.string().nullable(),
  requested_by: z.string().optional(),
  models: z.array(z.string()),
  usage: Usage,
  merged_at: z.number(),
});
export type Receipt = z.infer<typeof Receipt>;

/** Work that is not on the task's branch, and where to find it. */
export const KeptWork = z.object({
  /** What it is and why it was set aside, as a sentence. */
  reason: z.string(),
  machine: z.string().nullable(),
  /** `git fetch REPOSITORY REF`, on that machine, gets it. */
  repository: z.string(),
  ref: z.string(),
  at: z.number(),
});
export type KeptWork = z.infer<typeof KeptWork>;

/** The words with which a change lands. */
export const ChangeMessage = z.object({
  title: z.string(),
  body: z.string(),
  pull_body: z.string(),
});
export type ChangeMessage = z.infer<typeof ChangeMessage>;

export const TaskDetails = z.object({
  task: Task,
  prompt: z.string(),
  description: z.string().nullable(),
  scope: z.array(z.string()),
  scope_changes: z.array(z.string()),
  /** Null until it has submitted a commit. */
  message: ChangeMessage.nullable(),
  has_preview: z.boolean(),
  model: Model.nullable(),
  needs: z.array(
    z.object({ id: z.string(), name: z.string(), until: z.string(), state: TaskState }),
  ),
  /** Newest first. */
  revisions: z.array(Revision),
  launches: z.array(Launch),
  receipt: Receipt.nullable(),
  kept: z.array(KeptWork),
});
export type TaskDetails = z.infer<typeof TaskDetails>;

export const Landing = z.object({
  id: z.string(),
  project: z.string(),
  base: z.string(),
  state: z.enum(["building", "testing", "committing", "landed", "void"]),
  tasks: z.array(z.object({ id: z.string(), name: z.string(), head: z.string() })),
  base_sha: z.string().nullable(),
  candidate: z.string().nullable(),
  reason: z.string().nullable(),
  /** Its check failed. It stays open while the cause is looked for. */
  has_failed: z.boolean(),
  /** When its check should end, going by earlier ones. */
  expected_at: z.number().nullable(),
  created_at: z.number(),
  ended_at: z.number().nullable(),
});
export type Landing = z.infer<typeof Landing>;

/** The tasks that are ready to land on one base, in order. */
export const Line = z.object({
  project: z.string(),
  base: z.string(),
  tasks: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      /** It may be why a candidate failed. */
      is_suspect: z.boolean(),
      /** When it should land, if its candidate passes. Null where that cannot be told. */
      lands_at: z.number().nullable(),
    }),
  ),
});
export type Line = z.infer<typeof Line>;
