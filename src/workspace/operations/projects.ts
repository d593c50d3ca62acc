import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import {
  PROJECT_SETTINGS,
  type ProjectPolicy,
  type Project as ProjectView,
} from "../../contract/views/projects.ts";
import {
  cancelJobs,
  findHomeMachine,
  findLostHome,
  getMachine,
  isEphemeral,
  listLastingMachines,
  listLinkedMachines,
  lostHomeHolds,
  type Machine,
  projectHolds,
  releasePinnedJobs,
  requireMachine,
} from "../core/machines/index.ts";
import {
  getProject,
  insertProject,
  isPath,
  listProjects,
  type Project,
  policyOf,
  projectTarget,
  updateProject,
} from "../core/projects/index.ts";
import { redBaseHolds, watchHolds } from "../core/remote/index.ts";
import { hasOpenTasks } from "../core/tasks/index.ts";
import { followProjectBase } from "../core/work/index.ts";
import { trackerHolds } from "../features/issues/index.ts";
import {
  checkLimit,
  handler,
  hasRight,
  OK,
  record,
  type Tx,
  wholeWorkspace,
  withinSight,
  wrongState,
} from "../kernel/index.ts";

function describeProject(tx: Tx, project: Project): ProjectView {
  return {
    id: project.id,
    name: project.name,
    repo: project.repo,
    machine: project.machine && getMachine(tx, project.machine).name,
    base: project.base,
    is_verified: project.facts !== null,
    protection: protectionOf(project, listLinkedMachines(tx)),
    rules: project.facts?.rules ?? null,
    holds: [
      ...lostHomeHolds(tx, project),
      ...projectHolds(tx, project),
      ...watchHolds(tx, project.id),
      ...trackerHolds(tx, project.id),
      ...redBaseHolds(tx, project.id),
    ],
    ...policyOf(project),
  };
}

/** The weakest machine that may run this project's code sets the level. */
function protectionOf(project: Project, linked: readonly Machine[]): ProjectView["protection"] {
  const serving = linked.filter((machine) => machine.projects?.includes(project.id) !== false);
  const runners = serving.filter((machine) => machine.grants.some((grant) => grant !== "merge"));
  const isIsolated = runners.every((machine) => machine.report?.isolation === "isolated");
  if (runners.length === 0 || !isIsolated) return "cooperative";

  const mergesApart = runners.every((machine) => !machine.grants.includes("merge"));
  return mergesApart && project.facts?.rules?.restricts_pushes ? "enforced" : "isolated";
}

function projectReply(id: string): (tx: Tx) => { project: ProjectView } {
  return (tx) => ({ project: describeProject(tx, getProject(tx, id)) });
}

function machineOfPaths(tx: Tx, repo: string, named: string | undefined): string | null {
  const machine = named === undefined ? findHomeMachine(tx) : requireMachine(tx, named);
  if (machine && isEphemeral(machine)) {
    const message = `${machine.name} is ephemeral, so it cannot hold a project's paths. Name a machine that stays, or give the repository's URL.`;
    throw new Refusal("invalid_input", message);
  }
  if (!machine && isPath(repo) && listLastingMachines(tx, 1).length > 0) {
    const message = phrase`\`repo\` is a path, and several machines are linked. Name its \`machine\`.`;
    throw new Refusal("invalid_input", message);
  }
  return machine?.id ?? null;
}

/** A password in a URL would reach the database, logs and git's arguments, so it is never kept. */
function withoutPassword(repo: string, forge: ProjectView["forge"] | undefined): string {
  const bare = repo.replace(/^(\w+:\/\/)[^/@]*:[^/]*@/, "$1");
  if (bare === repo || forge?.token_env !== undefined) return bare;
  const message = phrase`\`repo\` must not hold a password. Give the host a credential helper, or name its token in ${[{ name: "forge.token_env" }]}.`;
  throw new Refusal("invalid_input", message);
}

const add = handler(operations.addProject, {
  target: wholeWorkspace,
  run(tx, _, { name, repo, machine, base, ...policy }) {
    const projects = listProjects(tx);
    if (projects.some((project) => project.name === name)) {
      const message = phrase`A project named ${name} exists. Choose another name, or use \`update_project\`.`;
      throw new Refusal("name_taken", message);
    }
    checkLimit("projects", projects.length, "Remove one first.");
    const { id } = insertProject(tx, {
      name,
      repo: withoutPassword(repo, policy.forge),
      policy,
      base: base ?? null,
      machine: machineOfPaths(tx, repo, machine),
    });
    record(tx, "project_changed", `The project ${name} was added.`);
    tx.touch("project", id);
    return projectReply(id);
  },
});

const LABELS = new Map<string, string>([
  ["repo", "Repository"],
  ["base", "Base branch"],
  ["machine", "Machine"],
  ...Object.entries(PROJECT_SETTINGS).map(([name, { label }]) => [name, label] as const),
]);

function listChanges(before: Project, after: Project): string[] {
  const settingsOf = (project: Project) => {
    const { repo, base, machine } = project;
    return new Map(Object.entries({ ...policyOf(project), repo, base, machine }));
  };
  const old = settingsOf(before);
  return [...settingsOf(after)].flatMap(([name, value]) =>
    JSON.stringify(value) === JSON.stringify(old.get(name)) ? [] : (LABELS.get(name) ?? name),
  );
}

const update = handler(operations.updateProject, {
  target: projectTarget,
  run(tx, project, { project: _, repo, base, machine: named, ...changes }) {
    refuseVariables(tx, project, changes);
    const isKept = named === undefined && project.machine !== null;
    const machine = isKept ? project.machine : machineOfPaths(tx, repo ?? project.repo, named);
    const isRehomed = named !== undefined && machine !== project.machine;
    // Open tasks could never end on a machine that is gone.
    const lostHome = findLostHome(tx, project);
    if (lostHome) releasePinnedJobs(tx, lostHome.id);
    else if (isRehomed && project.facts && isPath(project.repo)) refuseWithOpenTasks(tx, project);

    const policy = { ...project.policy, ...changes };
    const mustVerify =
      isRehomed || [repo, base, changes.forge].some((value) => value !== undefined);
    // A look that began before this call may have missed what the owner has just mended.
    if (mustVerify) cancelJobs(tx, { kind: "project", id: project.id });
    const facts = mustVerify ? null : undefined;
    updateProject(tx, project, {
      repo: repo && withoutPassword(repo, policy.forge),
      base,
      machine,
      policy,
      facts,
    });

    if (base !== undefined && project.base !== null && base !== project.base) {
      followProjectBase(tx, { project: project.id, from: project.base, to: base });
    }
    const names = listChanges(project, getProject(tx, project.id));
    if (names.length > 0)
      record(tx, "project_changed", `Changed in ${project.name}: ${names.join("; ")}.`, {
        project: project.id,
      });
    tx.touch("project_changed");
    return projectReply(project.id);
  },
});

const get = handler(operations.getProject, {
  target: projectTarget,
  run: (tx, project) => ({ project: describeProject(tx, project) }),
});

const list = handler(operations.listProjects, {
  target: withinSight,
  run: (tx) => ({ projects: listProjects(tx).map((project) => describeProject(tx, project)) }),
});

const remove = handler(operations.removeProject, {
  target: projectTarget,
  run(tx, project) {
    refuseWithOpenTasks(tx, project);
    updateProject(tx, project, { is_removed: true });
    record(tx, "project_changed", `The project ${project.name} was removed.`);
    tx.touch("project", project.id);
    return OK;
  },
});

export const projectHandlers = [add, update, get, list, remove];

function refuseWithOpenTasks(tx: Tx, project: Project): void {
  if (!hasOpenTasks(tx, project.id)) return;
  throw wrongState(`${project.name} has open tasks. Let them end, or drop them.`);
}

/** A host's variables may be its secrets, and a model could be talked into handing them out. */
function refuseVariables(tx: Tx, project: Project, changes: Partial<ProjectPolicy>): void {
  const policy = policyOf(project);
  const changed = (["env", "install_env"] as const).find(
    (name) => changes[name] !== undefined && changes[name].join() !== policy[name].join(),
  );
  if (changed === undefined || hasRight(tx, "pass_variables")) return;
  const message = phrase`Only a person can set ${[{ name: changed }]}. Ask the owner.`;
  throw new Refusal("forbidden", message);
}
