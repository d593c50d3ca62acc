import type { Hold } from "../../../contract/holds.ts";
import { Grant } from "../../../contract/sync.ts";
import { record, type Subject, type Tx } from "../../kernel/index.ts";
import {
  findProject,
  isPath,
  listProjects,
  type Project,
  repositoryOf,
  updateProject,
} from "../projects/index.ts";
import { cancelJobs, jobHolds, runJob } from "./jobs.ts";
import { type Needs, NO_MACHINE } from "./placement.ts";
import { findHomeMachine } from "./store.ts";

/** The needs of a job in a project. A repository given as a path exists on one machine only. */
export function needsOf(
  project: Project,
  grants: readonly Grant[],
  preferred?: string | null,
): Needs {
  const pinned = isPath(project.repo) ? project.machine : null;
  return { grants, project: project.id, pinned, preferred };
}

export function reconcileProject(tx: Tx, id: string): void {
  let project = findProject(tx, id);
  const owner: Subject = { kind: "project", id };
  if (!project || project.is_removed) return cancelJobs(tx, owner);
  if (project.facts) return;

  if (project.machine === null && isPath(project.repo)) {
    const home = findHomeMachine(tx);
    if (!home) return;
    project = updateProject(tx, project, { machine: home.id });
  }
  const repository = repositoryOf(project);
  const { base } = project;
  const facts = runJob(tx, {
    owner,
    kind: "verify",
    key: JSON.stringify([repository, base]),
    needs: needsOf(project, Grant.options, project.machine),
    spec: () => ({ repository, base }),
  });
  if (!facts) return;

  updateProject(tx, project, { facts, base: facts.base });
  record(tx, "project_changed", `${project.name} is verified. Its base is ${facts.base}.`, {
    project: project.id,
  });
  tx.touch("project_changed");
}

export function touchProjects(tx: Tx): void {
  for (const project of listProjects(tx)) if (!project.facts) tx.touch("project", project.id);
}

/** Why nothing can start or land in a project. */
export function projectHolds(tx: Tx, project: Project): Hold[] {
  if (project.facts) return [];
  const causes = jobHolds(tx, { kind: "project", id: project.id }).map((hold) => hold.reason);
  if (project.machine === null && isPath(project.repo)) causes.push(NO_MACHINE);
  const cause = causes.join(" ") || "A host is looking at its repository.";
  const kind = causes.length > 0 ? "project" : "verifying";
  return [{ kind, reason: `The project ${project.name} is not verified yet. ${cause}` }];
}
