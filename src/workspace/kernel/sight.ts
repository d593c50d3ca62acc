// What a caller may see. To someone who is limited to some projects, the others do not exist.
import { listPeople } from "./people.ts";
import type { Caller, Tx } from "./tx.ts";

/** Null for a caller who sees every project, and in a reconciler. */
export function sightOf({ caller }: Pick<Tx, "caller">): readonly string[] | null {
  return caller?.sight ?? null;
}

/** What belongs to no project, such as a lead, is seen only by those who see everything. */
export function isInSight(sight: Caller["sight"], project: string | null | undefined): boolean {
  return sight === null || sight.includes(project ?? "");
}

export function sees(tx: Tx, project: string | null | undefined): boolean {
  return isInSight(sightOf(tx), project);
}

/** The same as a condition in SQL. Ids are Sluice's own letters and digits, so they need no binding. */
export function inSight(tx: Tx, project: string = "project"): string {
  const sight = sightOf(tx);
  return sight === null ? "1" : `${project} IN (${sight.map((id) => `'${id}'`).join()})`;
}

/** An agent tells what it sees to anyone who may talk to it, so it sees no more than they do. */
export function sightOfAgent(tx: Tx, project: string | undefined): Caller["sight"] {
  const limits = listPeople(tx).flatMap(({ projects }) =>
    project !== undefined && projects?.includes(project) ? [projects] : [],
  );
  return limits[0]?.filter((id) => limits.every((each) => each.includes(id))) ?? null;
}
