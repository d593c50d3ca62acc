import { inWords, type Phrase } from "./phrase.ts";

/** Every refusal's stable code, and its HTTP status. */
export const REFUSAL_STATUS = {
  invalid_input: 400,
  ambiguous: 400,
  cycle: 400,
  plan_invalid: 400,
  import_damaged: 400,
  unauthorized: 401,
  forbidden: 403,
  outside_area: 403,
  progress_owner_mismatch: 403,
  memory_denied: 403,
  not_found: 404,
  unknown_operation: 404,
  project_not_found: 404,
  task_not_found: 404,
  session_not_found: 404,
  machine_not_found: 404,
  ask_not_found: 404,
  progress_not_found: 404,
  name_taken: 409,
  idempotency_conflict: 409,
  wrong_state: 409,
  task_ended: 409,
  task_escalated: 409,
  ask_open: 409,
  ask_closed: 409,
  merge_in_progress: 409,
  no_open_pull: 409,
  gate_not_passed: 409,
  mid_turn: 409,
  machine_unreachable: 409,
  workspace_paused: 409,
  brake: 409,
  batch_active: 409,
  completion_rule: 409,
  stale_revision: 409,
  activity_key_conflict: 409,
  progress_limit: 409,
  progress_terminal: 409,
  sequence_conflict: 409,
  limit_reached: 409,
  too_large: 413,
  rate_limited: 429,
  progress_rate_limited: 429,
  internal: 500,
  maintenance: 503,
  unavailable: 503,
  disk_full: 503,
  database_damaged: 503,
} as const;
export type RefusalCode = keyof typeof REFUSAL_STATUS;

export interface RefusalDetails {
  /** The message in parts, where it names operations or fields. */
  readonly parts?: Phrase;
  readonly retry_after_ms?: number;
  /** How far a task's creation had come. */
  readonly stage?: "validation" | "maintenance" | "checkout" | "creation";
  readonly problems?: readonly { code: string; file: string; line: number; message: string }[];
}

export interface RefusalBody extends RefusalDetails {
  readonly code: RefusalCode;
  readonly message: string;
}

/** A call that was not carried out, with the cause and the way forward. It changed nothing. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly details: RefusalDetails;

  constructor(code: RefusalCode, message: string | Phrase, details: RefusalDetails = {}) {
    super(typeof message === "string" ? message : inWords(message));
    this.name = "Refusal";
    this.code = code;
    this.details = typeof message === "string" ? details : { ...details, parts: message };
  }

  static from({ code, message, ...details }: RefusalBody): Refusal {
    return new Refusal(code, message, details);
  }

  get status(): (typeof REFUSAL_STATUS)[RefusalCode] {
    return REFUSAL_STATUS[this.code];
  }

  toJSON(): RefusalBody {
    return { code: this.code, message: this.message, ...this.details };
  }
}

/** The same for a wrong token and an unknown workspace, so neither reveals the other. */
export function unauthorized(): Refusal {
  return new Refusal(
    "unauthorized",
    "The token is wrong, expired or revoked, or is for another workspace. Check SLUICE_TOKEN and SLUICE_WORKSPACE, or sign in again.",
  );
}
