/**
 * What can be touched, scheduled or own a job. `pipeline/subjects.ts` says what reconciling each
 * one does.
 */
export type SubjectKind = RowKind | SoleKind | ChangeKind;

/** The subject's id says which one. */
type RowKind =
  | "task"
  | "line"
  | "landing"
  | "session"
  | "project"
  | "remote"
  | "watch"
  | "tracker"
  | "base_check"
  | "audit"
  | "machine"
  | "lease"
  | "kept"
  | "question"
  | "batch"
  | "schedule";

/** A workspace has one of each. */
type SoleKind =
  | "queue"
  | "slots"
  | "jobs"
  | "budgets"
  | "approvals"
  | "stuck"
  | "night"
  | "maintenance"
  | "stranded"
  | "digest"
  | "alerts"
  | "housekeeping"
  | "search_index"
  | "search_expiry";

/** Something changed that many subjects may be waiting for. */
export type ChangeKind =
  | "created"
  | "startup"
  | "restored"
  | "machines_changed"
  | "accounts_changed"
  | "project_changed"
  | "people_changed"
  | "lead_removed"
  | "checks_changed"
  | "settings_changed"
  | "bounds_changed";

export interface Subject {
  readonly kind: SubjectKind;
  readonly id: string;
}
