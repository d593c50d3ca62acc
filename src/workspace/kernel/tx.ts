import { isAmong, LEAD_ROLES, PERSON_ROLES, Right, type Role } from "../../contract/roles.ts";
import type { Grant } from "../../contract/sync.ts";
import type { Sql } from "../../storage/sql.ts";
import type { Subject, SubjectKind } from "./subjects.ts";

/** The outside world, injected so that one seed reproduces a run. */
export interface Ports {
  readonly workspace: string;
  now(): number;
  /** Lower-case letters and digits. */
  random(length: number): string;
  sha256(text: string): string;
  /** A secret that only this deployment can compute from `label`, so it need not be stored. */
  derive(label: string): string;
  /** Changes when the server is replaced by a different build. */
  readonly build: string;
  hasViewers(): boolean;
  reportBug(error: unknown, context: string): void;
}

/** What a token is bound to, beyond its role. */
export interface Claims {
  /** It acts in this person's name, and ends when they are removed. */
  readonly person?: string;
  readonly machine?: string;
  readonly launch?: string;
  readonly session?: string;
  readonly task?: string;
  readonly project?: string;
  /** What a one-time code turns into. */
  readonly grants?: readonly Grant[];
  readonly projects?: readonly string[];
  readonly labels?: readonly string[];
  /** A link code that any number of short-lived machines may use. */
  readonly is_ephemeral?: boolean;
  readonly signs_in_as?: Role;
  /** The workspace was created with this token. */
  readonly is_first?: boolean;
}

export interface Caller extends Claims {
  /** The hash of its token. */
  readonly token: string;
  readonly role: Role;
  readonly name: string;
  /** What the operation that it calls lets its role do, beyond the call itself. */
  readonly rights: readonly Right[];
  /** The ids of the only projects that it may see. Null is all. */
  readonly sight: readonly string[] | null;
  /** The address by which it reached the deployment. */
  readonly origin: string;
}

/** What follows a commit. A transaction that rolls back leaves none of it. */
export interface Effects {
  readonly touched: Subject[];
  /** Machines whose doorbell rings. */
  readonly rings: Set<string>;
  /** Machines that this call's reply brings up to date, so no earlier ring is needed. */
  readonly answered: Set<string>;
  readonly topics: Set<string>;
  /** Tokens whose sockets close. */
  readonly revoked: Set<string>;
}

export interface Tx {
  readonly sql: Sql;
  readonly ports: Ports;
  readonly now: number;
  /** Null in a reconciler. */
  readonly caller: Caller | null;
  readonly extensions: ReadonlyMap<object, readonly unknown[]>;
  readonly effects: Effects;
  /** Asks for a subject to be reconciled once this transaction commits. */
  touch(kind: SubjectKind, id?: string): void;
  newId(): string;
}

export function emptyEffects(): Effects {
  return {
    touched: [],
    rings: new Set(),
    answered: new Set(),
    topics: new Set(),
    revoked: new Set(),
  };
}

export function actorOf(tx: Tx): string {
  return tx.caller?.name ?? "sluice";
}

/** For a handler, which always has a caller. */
export function callerOf(tx: Tx): Caller {
  return assertFound(tx.caller, "a caller");
}

/** A broken assumption is a bug: it rolls back one transaction and is logged. */
export function assertFound<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw new Error(`Expected ${what}.`);
  return value;
}

export function hasRight(tx: Tx, right: Right): boolean {
  return callerOf(tx).rights.includes(right);
}

export function isPerson({ role }: Pick<Caller, "role">): boolean {
  return isAmong(PERSON_ROLES, role);
}

/** The kind of the lead that is calling, if one is. */
export function callingLead({ caller }: Pick<Tx, "caller">): string | null {
  return caller && isAmong(LEAD_ROLES, caller.role) ? caller.name : null;
}

/** Runs a part that the work can do without. If it throws, it is undone and logged, and gives nothing. */
export function optionally<Result>(tx: Tx, what: string, part: () => Result): Result | undefined {
  try {
    return tx.sql.transaction(part);
  } catch (error) {
    tx.ports.reportBug(error, what);
    return undefined;
  }
}
