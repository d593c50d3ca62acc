import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import { holdSaying, record, type Tx } from "../../kernel/index.ts";
import { isPath, listProjects, type Project, updateProject } from "../projects/index.ts";
import { jobs, removeJob } from "./jobs.ts";
import { getMachine, type Machine } from "./store.ts";

/** Ends the jobs that wait for this machine alone. Their owners ask again, as things are now. */
export function releasePinnedJobs(tx: Tx, machine: string): void {
  for (const job of jobs.list(tx, "WHERE machine IS NULL AND result IS NULL")) {
    if (job.needs.pinned !== machine) continue;
    removeJob(tx, job);
    tx.touch(job.owner_kind, job.owner_id);
  }
}

/** The machine that has the project's paths, if it has been unlinked. */
export function findLostHome(tx: Tx, project: Project): Machine | undefined {
  const home = project.machine === null ? undefined : getMachine(tx, project.machine);
  return home?.state === "revoked" ? home : undefined;
}

export function lostHomeHolds(tx: Tx, project: Project): Hold[] {
  const home = isPath(project.repo) ? findLostHome(tx, project) : undefined;
  if (!home) return [];
  const reason = phrase`Its repository is on ${home.name}, which is no longer linked. Link that again, or set its \`machine\` with \`update_project\`.`;
  return [holdSaying("machine", reason)];
}

/** A computer that is linked again gets its projects back, as far as its link code allows. */
export function inheritProjects(tx: Tx, heir: Machine): void {
  for (const project of listProjects(tx)) {
    const home = findLostHome(tx, project);
    if (!home || heir.projects?.includes(project.id) === false) continue;
    if (home.name !== heir.name && !(home.is_local && heir.is_local)) continue;

    // Nothing starts or lands until the repository has been found at that path again.
    const facts = isPath(project.repo) ? null : undefined;
    updateProject(tx, project, { machine: heir.id, facts });
    releasePinnedJobs(tx, home.id);
    record(tx, "project_changed", `${project.name} followed ${heir.name}, which was linked again.`);
    tx.touch("project_changed");
  }
}
