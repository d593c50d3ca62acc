import type { PersonRole } from "../../contract/roles.ts";
import { table } from "../../storage/table.ts";
import type { Tx } from "./tx.ts";

export interface Person {
  readonly id: string;
  readonly name: string;
  readonly email: string;
  readonly role: PersonRole;
  /** The ids of the only projects that they see. Null is all. */
  readonly projects: readonly string[] | null;
  readonly login: string | null;
  /** Their row stays, for the tasks that name them. */
  readonly is_removed: boolean;
  readonly created_at: number;
}

const people = table<Person, "id">("people", {
  key: ["id"],
  json: ["projects"],
  flags: ["is_removed"],
  isCached: true,
});

export function findPerson(tx: Tx, id: string | null | undefined): Person | undefined {
  return id ? people.get(tx, id) : undefined;
}

export function listPeople(tx: Tx): Person[] {
  return people.list(tx, "WHERE NOT is_removed ORDER BY name");
}

export function hasPeople(tx: Tx): boolean {
  return people.find(tx, "WHERE NOT is_removed") !== undefined;
}

export function putPerson(tx: Tx, person: Person): Person {
  return people.put(tx, person);
}

/** Removing the last person must not hand their rights to whoever the tracker trusts. */
export function hasHadPeople(tx: Tx): boolean {
  return people.find(tx, "") !== undefined;
}

/** For names, emails and accounts, in which case does not count. */
export function isSame(one: string | null, other: string | null): boolean {
  return one !== null && one.toLowerCase() === other?.toLowerCase();
}
