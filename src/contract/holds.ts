import * as z from "zod";

export const HoldKind = z.enum([
  // Its turn has not come.
  "queue",
  "slot",
  "limit",
  "lanes",
  "load",
  "wave",
  "file_scope",
  "train",
  // It waits for other work, or for a time.
  "needs",
  "after",
  "stack",
  "milestone",
  "attempts",
  "wakeup",
  "plan",
  "packet",
  "auto_loop",
  // A step is under way.
  "verifying",
  "intake",
  "gate",
  "looking",
  "audit",
  "rebase",
  "merging",
  "moving",
  "handoff",
  "final_review",
  "fresh_start",
  "retry",
  // A person must act, or has said to wait.
  "ask",
  "approval",
  "edits",
  "escalated",
  "paused",
  "stopped",
  "batch",
  "workspace_paused",
  "workspace_stopped",
  "maintenance",
  // A bound is reached.
  "night",
  "budget",
  "unpriced",
  "brake",
  "quota",
  "idle",
  // Something is wrong.
  "project",
  "tracker",
  "machine",
  "engine",
  "logged_out",
  "disk",
  "sandbox",
  "infrastructure",
  "base_red",
  "landing",
  "failed",
  "leftover",
  "fault",
]);
export type HoldKind = z.infer<typeof HoldKind>;

export const Hold = z.object({
  kind: HoldKind,
  reason: z.string(),
  /** The reason in parts, where it names operations or fields. */
  parts: z
    .array(z.union([z.string(), z.object({ name: z.string() })]))
    .readonly()
    .optional(),
});
export type Hold = z.infer<typeof Hold>;

/** The answer needs a host. Call again with the same input until this is absent. */
export const Pending = z.object({ pending: z.literal(true), holds: z.array(Hold) });
export type Pending = z.infer<typeof Pending>;
