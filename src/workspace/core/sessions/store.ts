import { NO_USAGE } from "../../../contract/cost.ts";
import type { ModelRole } from "../../../contract/fields.ts";
import {
  type LaunchOutcome,
  type PermissionMode,
  Place,
  type SessionRole,
} from "../../../contract/jobs/index.ts";
import type { LaunchRole } from "../../../contract/roles.ts";
import type { Usage } from "../../../contract/usage.ts";
import { table } from "../../../storage/table.ts";
import { assertFound, type Streak, type Tx } from "../../kernel/index.ts";

/** Where its launches run.  */
export type Whereabouts =
  | { readonly kind: "worktree" }
  | Omit<Extract<Place, { kind: "checkout" }>, "repository">
  | { readonly kind: "folder"; readonly folder: string; readonly lead?: string };

export interface Session {
  readonly id: string;
  readonly name: string;
  readonly role: SessionRole;
  /** The role of its next launch's token, which decides its tools. */
  readonly access: LaunchRole;
  readonly project: string | null;
  readonly task: string | null;
  /** For a chat: the id of the person who began it. */
  readonly requested_by: string | null;
  readonly place: Whereabouts;
  /** `dormant` while its task is in the queue. */
  readonly state: "dormant" | "open" | "closed";
  /** It has messages and cannot launch. A freed slot wakes the first kind, and a lifted hold the second. */
  readonly waits_for: "slot" | "hold" | null;

  /** `profile/model`. Null until chosen: its first launch then fixes it. */
  readonly model: string | null;
  readonly model_role: ModelRole;
  readonly permission_mode: PermissionMode;
  readonly reasoning_effort: string | null;
  readonly view: "chat" | "terminal";
  /** The machine of its last launch, where the engine knows it as `session_ref`. */
  readonly machine: string | null;
  readonly session_ref: string | null;

  /** Messages and transcript entries share one numbering. */
  readonly last_item: number;
  readonly last_message: number;
  /** Messages up to this item were part of a turn that ended well. Later ones are pending. */
  readonly delivered: number;

  /** Having one column for it is what allows only one live launch. */
  readonly launch: string | null;
  /** How its last launch was cut short, if it was. */
  readonly setback: { outcome: LaunchOutcome; error: string | null; deferrals?: Streak } | null;
  readonly failures: number;
  readonly interruptions: number;
  readonly retry_at: number;
  /** Launches since the last owner's message or sign of progress. */
  readonly idle_turns: number;
  readonly is_stopped: boolean;

  readonly heading: string | null;
  readonly is_archived: boolean;
  readonly usage: Usage;
  readonly created_at: number;
  readonly active_at: number;
}

export const sessions = table<Session, "id">("sessions", {
  key: ["id"],
  json: ["place", "setback", "usage"],
  flags: ["is_stopped", "is_archived"],
  isCached: true,
});

export interface Launch {
  readonly id: string;
  readonly session: string;
  readonly access: LaunchRole;
  readonly model: string;
  readonly machine: string;
  /** The last message in its prompt. */
  readonly through: number;
  /** The entries uploaded so far, and where the latest upload went, to place a resend of it. */
  readonly upload: { entries: number; chars: number; last_offset: number; last_item: number };
  readonly outcome: LaunchOutcome | null;
  readonly error: string | null;
  readonly reply: string;
  readonly usage: Usage;
  readonly started_at: number;
  readonly ended_at: number | null;
}

export const launches = table<Launch, "id">("launches", {
  key: ["id"],
  json: ["upload", "usage"],
  isCached: true,
});

type Required = "name" | "role" | "project" | "place";
type Optional =
  | "id"
  | "access"
  | "task"
  | "requested_by"
  | "state"
  | "model"
  | "model_role"
  | "permission_mode"
  | "reasoning_effort"
  | "view"
  | "machine"
  | "idle_turns"
  | "heading";
type NewSession = Pick<Session, Required> & Partial<Pick<Session, Optional>>;

export function createSession(tx: Tx, fields: NewSession): Session {
  return sessions.insert(tx, {
    id: fields.id ?? tx.newId(),
    name: fields.name,
    role: fields.role,
    access: fields.access ?? fields.role,
    project: fields.project,
    task: fields.task ?? null,
    requested_by: fields.requested_by ?? null,
    place: fields.place,
    state: fields.state ?? "open",
    waits_for: null,
    model: fields.model ?? null,
    model_role: fields.model_role ?? "implement",
    permission_mode: fields.permission_mode ?? "strict",
    reasoning_effort: fields.reasoning_effort ?? null,
    view: fields.view ?? "chat",
    machine: fields.machine ?? null,
    session_ref: null,
    last_item: 0,
    last_message: 0,
    delivered: 0,
    launch: null,
    setback: null,
    failures: 0,
    interruptions: 0,
    retry_at: 0,
    idle_turns: fields.idle_turns ?? 0,
    is_stopped: false,
    heading: fields.heading ?? null,
    is_archived: false,
    usage: NO_USAGE,
    created_at: tx.now,
    active_at: tx.now,
  });
}

export function findSession(tx: Tx, id: string): Session | undefined {
  return sessions.get(tx, id);
}

export function getSession(tx: Tx, id: string): Session {
  return assertFound(findSession(tx, id), `session ${id}`);
}

export function listTaskSessions(tx: Tx, task: string): Session[] {
  return sessions.list(tx, "WHERE task = ?", task);
}

export function findLeadSession(tx: Tx, kind: string): Session | undefined {
  return sessions.find(
    tx,
    "WHERE task IS NULL AND role = 'lead' AND name = ? AND state = 'open'",
    kind,
  );
}

export function findTechLead(tx: Tx): Session | undefined {
  return findLeadSession(tx, "tech");
}

export function updateSession(tx: Tx, id: string, changes: Partial<Session>): Session {
  tx.touch("session", id);
  return sessions.update(tx, { id }, changes);
}

export function hasPending(session: Session): boolean {
  return session.last_message > session.delivered;
}

export function isIdle(session: Session): boolean {
  return session.launch === null && !hasPending(session);
}

export function listLaunches(tx: Tx, session: string, limit: number): Launch[] {
  return launches.list(tx, "WHERE session = ? ORDER BY started_at DESC LIMIT ?", session, limit);
}
