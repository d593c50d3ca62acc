import { installOf } from "../../../contract/install-inputs.ts";
import type { Preparation, Repository, ResultOf } from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { DEFAULT_POLICY, type ProjectPolicy } from "../../../contract/views/projects.ts";
import { table } from "../../../storage/table.ts";
import {
  assertFound,
  inSight,
  listed,
  onlyMatch,
  type Target,
  type Tx,
} from "../../kernel/index.ts";

export interface Project {
  readonly id: string;
  readonly name: string;
  readonly repo: string;
  /** The machine whose paths `repo` and `checkout` are. */
  readonly machine: string | null;
  readonly base: string | null;
  /** Only what the owner chose. `policyOf` adds the defaults. */
  readonly policy: Partial<ProjectPolicy>;
  /** What a host found. Null until it is verified. */
  readonly facts: ResultOf<"verify"> | null;
  /** Its row stays, for the tasks that name it. */
  readonly is_removed: boolean;
}

const projects = table<Project, "id">("projects", {
  key: ["id"],
  json: ["policy", "facts"],
  flags: ["is_removed"],
  isCached: true,
});

export function policyOf(project: Project): ProjectPolicy {
  return { ...DEFAULT_POLICY, ...project.policy };
}

export function isPath(repo: string): boolean {
  return repo.startsWith("/");
}

export function repositoryOf(project: Project): Repository {
  const { id, name, repo } = project;
  const checkout = project.policy.checkout ?? (project.facts?.is_checkout ? repo : undefined);
  const { forge = null, env, install_env, network } = project.policy;
  const trunk = project.base ?? undefined;
  return {
    id,
    name,
    repo,
    forge,
    checkout,
    trunk,
    env,
    install_env,
    network: network ?? undefined,
  };
}

export function preparationOf(project: Project): Preparation {
  const policy = policyOf(project);
  const { setup, copy, setup_timeout_minutes } = policy;
  return { install: installOf(policy), setup, copy, timeout_ms: setup_timeout_minutes * MINUTE_MS };
}

/** The kind of machine that its agents and checks need, if any. */
export function runsOnOf(project: Project): string | null {
  return project.policy.runs_on ?? (project.facts?.has_xcode_project ? "mac" : null);
}

export function insertProject(
  tx: Tx,
  project: Omit<Project, "id" | "facts" | "is_removed">,
): Project {
  return projects.insert(tx, { ...project, id: tx.newId(), facts: null, is_removed: false });
}

export function updateProject(tx: Tx, project: Project, changes: Partial<Project>): Project {
  return projects.update(tx, project, changes);
}

export function findProject(tx: Tx, id: string): Project | undefined {
  return projects.get(tx, id);
}

export function getProject(tx: Tx, id: string): Project {
  return assertFound(findProject(tx, id), `project ${id}`);
}

/** Those that the caller may see. */
export function listProjects(tx: Tx): Project[] {
  return projects.list(tx, `WHERE NOT is_removed AND ${inSight(tx, "id")} ORDER BY name`);
}

export function findProjectByReference(tx: Tx, reference: string): Project | undefined {
  const all = listProjects(tx);
  return all.find(({ name }) => name === reference) ?? all.find(({ id }) => id === reference);
}

export function requireProject(tx: Tx, reference: string): Project {
  const project = findProjectByReference(tx, reference);
  if (project) return project;

  const names = listProjects(tx).map(({ name }) => name);
  return onlyMatch<Project>(reference, [], {
    noun: "project",
    code: "project_not_found",
    advice: names.length > 0 ? `There are: ${listed(names, 10)}.` : "Add one with `sluice init`.",
    describe: ({ name }) => name,
  });
}

export function projectTarget(tx: Tx, input: { project: string }): Target<Project> {
  const project = requireProject(tx, input.project);
  return { value: project, project: project.id };
}
