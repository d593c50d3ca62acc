import type * as z from "zod";
import { foldName } from "../../../contract/fold-name.ts";
import { PermissionMode } from "../../../contract/jobs/index.ts";
import { startTask } from "../../../contract/operations/tasks.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { isAmong, PERSON_ROLES } from "../../../contract/roles.ts";
import {
  callerOf,
  handler,
  logDecision,
  readSettings,
  survey,
  type Tx,
} from "../../kernel/index.ts";
import { findConversation } from "../conversations/index.ts";
import { type Project, projectTarget } from "../projects/index.ts";
import { addTask, nameFromPrompt, starting } from "./creation.ts";
import { addEdge } from "./graph.ts";
import { parsePullReference } from "./pull-reference.ts";
import { requireTask } from "./references.ts";
import {
  countRunning,
  findOpenTask,
  getTask,
  type Intake,
  isOpen,
  type Task,
  tasks,
} from "./store.ts";
import { taskReply } from "./view.ts";

export type StartInput = z.output<typeof startTask.input>;

/** Features take up their own arguments of `start_task`, and may add a note to its result. */
export const taskRequested = survey<{ task: Task; input: StartInput }, string>();

/** Git cannot hold both `sluice` and `sluice/…`, so a branch of that name would stop every task. */
const RESERVED_BRANCH = /^(sluice$|(sluice\/land|sluice\/wip|orch)(\/|$))/;

export function invalid(message: string): Refusal {
  return new Refusal("invalid_input", message, { stage: "validation" });
}

/** What an agent starts has no wider rights than it has itself. */
export function checkRights(tx: Tx, wanted: PermissionMode = "strict"): void {
  const caller = callerOf(tx);
  if (isAmong(PERSON_ROLES, caller.role)) return;

  const own = findConversation(tx, caller.session ?? "")?.permission_mode ?? "strict";
  const width = (mode: PermissionMode) => PermissionMode.options.indexOf(mode);
  if (width(wanted) > width(own)) {
    const message = `Nothing may have wider rights than its starter: ask for \`${own}\` or less.`;
    throw new Refusal("forbidden", message, { stage: "validation" });
  }
}

/** A worker cannot get round its own scope by starting a task that has none. */
function scopeFor(tx: Tx, { scope }: StartInput): readonly string[] | undefined {
  const { task } = callerOf(tx);
  const own = task === undefined ? [] : (getTask(tx, task).options.scope ?? []);
  if (own.length === 0) return scope;
  if (
    scope === undefined ||
    (scope.length === own.length && own.every((glob) => scope.includes(glob)))
  )
    return own;
  const message = "A task that you start has your own `scope`. Leave it out, or use `ask_owner`.";
  throw new Refusal("forbidden", message, { stage: "validation" });
}

function checkBranch(tx: Tx, project: Project, { branch, base, pr_url }: StartInput): void {
  if (pr_url !== undefined && (branch ?? base) !== undefined) {
    throw invalid("A pull request has its own branch and base: leave `branch` and `base` out.");
  }
  if (branch === undefined) return;
  if (redact(branch) !== branch)
    throw invalid("`branch` holds what looks like a secret. Choose another name.");
  // Until it is verified, the project's base may turn out to be this very branch.
  if (project.base === null)
    throw invalid(`${project.name} is not verified yet: leave \`branch\` out, or wait.`);
  // Where refs are files on a Mac, a push to `Main` moves `main`.
  const name = foldName(branch);
  const bases = [base ?? project.base, project.base].map(foldName);
  if (bases.includes(name) || RESERVED_BRANCH.test(name)) {
    throw invalid(`The branch ${branch} is a base, or one of Sluice's own. Choose another.`);
  }
  const user = findOpenTask(
    tx,
    project.id,
    "branch = ?3 COLLATE NOCASE OR base = ?3 COLLATE NOCASE",
    branch,
  );
  if (user)
    throw new Refusal(
      "name_taken",
      `The task ${user.name} uses the branch ${branch}. Choose another.`,
      { stage: "validation" },
    );
}

function intakeOf(tx: Tx, project: Project, input: StartInput): Intake | undefined {
  if (input.branch !== undefined) return { kind: "new_branch" };
  if (input.pr_url === undefined) {
    return input.base === undefined || input.base === project.base ? undefined : { kind: "base" };
  }
  const pull = parsePullReference(tx, input.pr_url, project);
  if (!pull) throw invalid("`pr_url` must be a pull request's URL, or #N.");
  const owner = tasks
    .list(tx, "WHERE pull_number = ? AND project = ?", pull.number, project.id)
    .find(isOpen);
  if (owner)
    throw new Refusal(
      "name_taken",
      `#${pull.number} belongs to the task ${owner.name}. Send that a message.`,
    );
  return { kind: "pull", number: pull.number };
}

function addAfter(tx: Tx, task: Task, after: string): void {
  if (after === "any") {
    for (const { id } of tasks.list(tx, "WHERE has_slot LIMIT 200")) {
      addEdge(tx, { task: task.id, needs: id, until: "any_ended" });
    }
    return;
  }
  const earlier = requireTask(tx, after);
  if (!isOpen(earlier))
    throw invalid(
      `\`after\` must name a queued or running task, and ${earlier.name} is ${earlier.state}.`,
    );
  addEdge(tx, { task: task.id, needs: earlier.id, until: "ended" });
}

/** Logs a start that really goes past the running limit. */
export function logPastLimit(tx: Tx, name: string, reason: string): boolean {
  const limit = readSettings(tx).max_running_tasks;
  const running = limit === null ? 0 : countRunning(tx, -1);
  if (limit === null || running < limit) return false;
  logDecision(
    tx,
    `Started ${name} past the running limit (${running}/${limit} running): ${reason}`,
  );
  return true;
}

export const handleStartTask = handler(startTask, {
  target: projectTarget,
  run(tx, project, input) {
    const { prompt, now, now_reason, description, model, skip_setup } = input;
    const scope = scopeFor(tx, input);
    if (now && now_reason === undefined) throw invalid("`now` needs a `now_reason`.");
    if (now && input.after !== undefined)
      throw invalid("`now` cannot wait for `after`: give one of them.");
    checkRights(tx, input.permission_mode);
    checkBranch(tx, project, input);
    const needs = (input.needs ?? []).map((reference) => requireTask(tx, reference));
    const name = input.name ?? nameFromPrompt(prompt);
    const [startedBy] = starting.of(tx, { name });

    const intake = intakeOf(tx, project, input);
    const keeps_branch = intake?.kind === "pull" || undefined;
    const task = addTask(tx, {
      ...input,
      project,
      intake,
      startedBy,
      haste: now ? "now" : null,
      options: { description, scope, model, skip_setup, keeps_branch, runs_on: input.machine },
    });
    if (input.after !== undefined) addAfter(tx, task, input.after);
    for (const needed of needs) addEdge(tx, { task: task.id, needs: needed.id, until: "merged" });
    if (now && now_reason !== undefined) logPastLimit(tx, name, now_reason);

    const notes = taskRequested.of(tx, { task, input });
    return (after) => ({ ...taskReply(task)(after), notes });
  },
});
