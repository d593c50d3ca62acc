import { Branch } from "../../../contract/ids.ts";
import type { PullState } from "../../../contract/jobs/index.ts";
import { short } from "../../../contract/words.ts";
import { assertFound, type Tx } from "../../kernel/index.ts";
import { runJob } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { post } from "../sessions/index.ts";
import { type Intake, subjectOf, type Task, updateTask } from "../tasks/index.ts";
import { endTask } from "./ending.ts";
import { askForge, branchNeeds, repositoryFor } from "./repository.ts";
import { titleOf } from "./words.ts";

/** Fetches or makes what a queued task starts from. A task with nothing there fails, and says why. */
export function advanceIntake(tx: Tx, task: Task): Task {
  const { intake } = task;
  const project = getProject(tx, task.project);
  if (intake === null || !project.facts) return task;

  const base = task.base ?? project.facts.base;
  switch (intake.kind) {
    case "base":
      return takeBase(tx, task, base);
    case "new_branch":
      return takeNewBranch(tx, task, project.facts.base);
    case "branch":
      return takeBranch(tx, task, base);
    case "pull":
      return takePull(tx, task, intake.number);
    case "revert":
      return takeRevert(tx, task, base, intake);
  }
}

function inspect(tx: Tx, task: Task, base: string, branch: string) {
  return runJob(tx, {
    owner: subjectOf(task),
    kind: "inspect",
    key: branch,
    needs: branchNeeds(tx, task),
    spec: () => ({ repository: repositoryFor(tx, task), forks: [...task.forks], base, branch }),
  });
}

function fail(tx: Tx, task: Task, reason: string): Task {
  return endTask(tx, task, "failed", reason);
}

function takeBase(tx: Tx, task: Task, base: string): Task {
  const project = getProject(tx, task.project);
  const result = inspect(tx, task, assertFound(project.base, "a verified base"), base);
  if (!result) return task;
  if (result.facts) return updateTask(tx, task, { intake: null });
  return fail(tx, task, `${project.name} has no branch ${base}. Push it, or name another base.`);
}

/** Work is pushed to its branch before any gate has run, so that must not be anyone else's. */
function takeNewBranch(tx: Tx, task: Task, defaultBase: string): Task {
  const result = inspect(tx, task, defaultBase, task.branch);
  if (!result) return task;
  if (result.facts)
    return fail(
      tx,
      task,
      `The branch ${task.branch} exists already. Name a new one, or start the task from its pull request's address.`,
    );
  const hasOtherBase = task.base !== null && task.base !== defaultBase;
  return advanceIntake(
    tx,
    updateTask(tx, task, { intake: hasOtherBase ? { kind: "base" } : null }),
  );
}

function takeBranch(tx: Tx, task: Task, base: string): Task {
  const result = inspect(tx, task, base, task.branch);
  if (!result) return task;
  if (!result.facts) return fail(tx, task, `The repository has no branch ${task.branch}.`);
  return withHead(tx, task, result.facts.sha, result.facts.files.length > 0);
}

/** As if a turn had ended on this commit. An agent with a prompt to work on goes first. */
function withHead(tx: Tx, task: Task, sha: string, has_changes: boolean): Task {
  return updateTask(tx, task, {
    intake: null,
    head: { sha, branch: task.branch },
    published: task.pull ? sha : null,
    synced: sha,
    turn: { id: sha, reply: "", has_changes, uncommitted: null },
  });
}

function objectionTo(pull: PullState, projectBase: string | null): string | undefined {
  if (pull.state !== "open") return `is ${pull.state}`;
  if (pull.is_fork) return "comes from a fork, which Sluice does not run or merge";
  // Sluice pushes to a pull request's branch before any gate has run.
  if (pull.branch === projectBase)
    return `comes from ${projectBase}, which only a landing may move`;
  const names = [pull.branch, pull.base];
  return names.every((name) => Branch.safeParse(name).success)
    ? undefined
    : "has an unusable branch name";
}

function takePull(tx: Tx, task: Task, number: number): Task {
  const result = askForge(
    tx,
    task,
    { key: `read ${number}` },
    { action: "read_pull", pull: number },
  );
  if (!result) return task;

  const { pull } = result;
  if (!pull) return fail(tx, task, `There is no pull request #${number}.`);
  const objection = objectionTo(pull, getProject(tx, task.project).base);
  if (objection) return fail(tx, task, `The pull request #${number} ${objection}.`);

  const { branch, base, url } = pull;

  const adopted = updateTask(tx, task, {
    branch,
    base,
    pull_title: pull.title,
    pull: { number, url },
  });
  return withHead(tx, adopted, pull.head, true);
}

function takeRevert(
  tx: Tx,
  task: Task,
  base: string,
  { before, after }: Intake & { kind: "revert" },
): Task {
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "branch",
    key: after,
    needs: branchNeeds(tx, task),
    spec: () => ({
      repository: repositoryFor(tx, task),
      branch: task.branch,
      from: base,
      revert: {
        before,
        after,
        message: `${titleOf(task) ?? "Revert"}\n\nThis reverts ${short(after)}.`,
      },
    }),
  });
  if (!result) return task;
  if (result.sha !== null)
    return withHead(tx, updateTask(tx, task, { forks: [result.fork] }), result.sha, true);

  if (task.session !== null)
    post(tx, task.session, { text: "Git could not revert it without conflicts. Undo it by hand." });
  return updateTask(tx, task, { intake: null });
}
