import * as z from "zod";

export const EventType = z.enum([
  "project_changed",
  "settings_changed",
  "token_changed",
  "person_changed",
  "machine_changed",
  "machine_unreachable",
  "profile_logged_out",
  "task_queued",
  "task_started",
  "task_changed",
  "task_submitted",
  "task_rebased",
  "task_woken",
  "task_escalated",
  "task_moved",
  "task_merged",
  "task_ended",
  "merged_outside_gates",
  "commit_not_landed",
  "work_kept",
  "work_lost",
  "base_rewritten",
  "plan_submitted",
  "gate_passed",
  "gate_failed",
  "landing_started",
  "landing_void",
  "base_red",
  "base_green",
  "ask_raised",
  "ask_answered",
  "session_changed",
  "launch_failed",
  "wakeup_scheduled",
  "wakeup_fired",
  "wakeup_cancelled",
  "wakeup_skipped",
  "quota_backoff",
  "quota_backoff_cancelled",
  "bound_reached",
  "digest",
  "issue_ignored",
  "batch_changed",
  "recipe_run",
  "progress_changed",
  "note",
]);
export type EventType = z.infer<typeof EventType>;

/** History for people, cursors and audit. */
export const Event = z.object({
  id: z.number(),
  at: z.number(),
  type: EventType,
  /** Who caused it: a token's name, an agent's, or `sluice`. */
  actor: z.string(),
  task: z.string().nullable(),
  session: z.string().nullable(),
  text: z.string(),
});
export type Event = z.infer<typeof Event>;

/**
 * What a viewer's socket receives: a hint to read again. The topics are `workspace` for any
 * change of state, `transcript:<session>`, and `progress_changed`.
 */
export interface Changed {
  readonly type: "changed";
  readonly topics: readonly string[];
}
