// Whose label starts a task, and whose comments reach its agent.
import { Account } from "../../../contract/jobs/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import {
  hasHadPeople,
  isInSight,
  isSame,
  listPeople,
  type Person,
  type Tx,
} from "../../kernel/index.ts";

export interface Trusted {
  /** Undefined in a workspace that has no people. */
  readonly person: Person | undefined;
}

/** In a team, only its people count, with their roles and limits. Without one, the tracker's insiders do. */
export function findTrusted(tx: Tx, project: string, account: Account | null): Trusted | undefined {
  if (account === null) return undefined;
  if (!hasHadPeople(tx)) return account.is_insider ? { person: undefined } : undefined;
  const team = listPeople(tx);
  const person =
    team.find(({ login }) => isSame(login, account.login)) ??
    team.find(({ email }) => isSame(email, account.email));
  const mayWork = person && person.role !== "viewer" && isInSight(person.projects, project);
  return mayWork ? { person } : undefined;
}

export function maySteer({ person }: Trusted, task: Task): boolean {
  return person?.role !== "member" || person.id === task.requested_by;
}
