import { ModelRole } from "../../contract/fields.ts";
import { foldName } from "../../contract/fold-name.ts";
import { startTask } from "../../contract/operations/tasks.ts";
import { phrase } from "../../contract/phrase.ts";
import { redact } from "../../contract/redact.ts";
import { Refusal } from "../../contract/refusal.ts";
import {
  isPath,
  type Project,
  policyOf,
  projectTarget,
  resolveModel,
} from "../core/projects/index.ts";
import { attachToMessage, claimUploads } from "../core/sessions/index.ts";
import {
  findOpenTask,
  getTask,
  type Intake,
  isOpen,
  type Task,
  tasks,
} from "../core/tasks/index.ts";
import {
  addEdge,
  addTask,
  admitStart,
  callingRequester,
  checkRights,
  nameFromPrompt,
  parsePullReference,
  requireTask,
  type StartInput,
  taskReply,
} from "../core/work/index.ts";
import { enterContest } from "../features/attempts/index.ts";
import { requestChecklist } from "../features/checklists/index.ts";
import { refuseUnpricedTask } from "../features/controls/index.ts";
import { requestPlan } from "../features/plans/index.ts";
import {
  actorOf,
  assertFound,
  callerOf,
  callingLead,
  clip,
  findPerson,
  handler,
  hasRight,
  inSight,
  invalid,
  type Tx,
} from "../kernel/index.ts";

/** Git cannot hold both `sluice` and `sluice/…`, so a branch of that name would stop every task. */
const RESERVED_BRANCH = /^(sluice$|(sluice\/(land|wip|kept)|orch)(\/|$))/;

/** A worker cannot get round its own scope by starting a task that has none. */
function scopeFor(tx: Tx, { scope }: StartInput): readonly string[] | undefined {
  const { task } = callerOf(tx);
  const own = task === undefined ? [] : (getTask(tx, task).request.scope ?? []);
  if (own.length === 0) return scope;
  if (
    scope === undefined ||
    (scope.length === own.length && own.every((glob) => scope.includes(glob)))
  )
    return own;
  const message = phrase`A task that you start has your own \`scope\`. Leave it out, or use \`ask_owner\`.`;
  throw new Refusal("forbidden", message, { stage: "validation" });
}

function checkBranch(tx: Tx, project: Project, { branch, base, pr_url }: StartInput): void {
  if (pr_url !== undefined && (branch ?? base) !== undefined) {
    throw invalid(
      phrase`A pull request has its own branch and base: leave \`branch\` and \`base\` out.`,
    );
  }
  if (branch === undefined) return;
  if (redact(branch) !== branch)
    throw invalid(phrase`\`branch\` holds what looks like a secret. Choose another name.`);
  // Until it is verified, the project's base may turn out to be this very branch.
  if (project.base === null)
    throw invalid(phrase`${project.name} is not verified yet: leave \`branch\` out, or wait.`);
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

/** Merging into a task's branch, or taking its pull request over, changes that task's work. */
function refuseOthersBranch(tx: Tx, project: Project, { base, pr_url }: StartInput): void {
  const member = findPerson(tx, callingRequester(tx));
  if (member?.role !== "member" || (base ?? pr_url) === undefined) return;
  const pull = pr_url && parsePullReference(tx, pr_url, project);
  const other = tasks.find(
    tx,
    `WHERE project = ? AND state NOT IN ('merged', 'done', 'dropped') AND requested_by IS NOT ?
     AND (branch = ? COLLATE NOCASE OR pull_number = ?)`,
    project.id,
    member.id,
    base ?? null,
    pull ? pull.number : null,
  );
  if (other || RESERVED_BRANCH.test(foldName(base ?? ""))) {
    const message = "That branch holds work that is not yours to change. Ask a maintainer.";
    throw new Refusal("forbidden", message, { stage: "validation" });
  }
}

function intakeOf(tx: Tx, project: Project, input: StartInput): Intake | undefined {
  if (input.branch !== undefined) return { kind: "new_branch" };
  if (input.pr_url === undefined) {
    return input.base === undefined || input.base === project.base ? undefined : { kind: "base" };
  }
  const pull = parsePullReference(tx, input.pr_url, project);
  if (!pull) throw invalid(phrase`\`pr_url\` must be a pull request's URL, or #N.`);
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
    for (const { id } of tasks.list(tx, `WHERE has_slot AND ${inSight(tx)} LIMIT 200`)) {
      addEdge(tx, { task: task.id, needs: id, until: "any_ended" });
    }
    return;
  }
  const earlier = requireTask(tx, after);
  if (!isOpen(earlier))
    throw invalid(
      phrase`\`after\` must name a queued or running task, and ${earlier.name} is ${earlier.state}.`,
    );
  addEdge(tx, { task: task.id, needs: earlier.id, until: "ended" });
}

function checkStart(tx: Tx, project: Project, input: StartInput): void {
  const { now, now_reason, prove, from, attempts, branch, pr_url } = input;
  const { tier, test_changes, checkout } = policyOf(project);
  if (prove && (tier === "fast" || test_changes === "off"))
    throw invalid(phrase`\`prove\` needs the proof gate, which ${project.name} has switched off.`);
  if (now && now_reason === undefined) throw invalid(phrase`\`now\` needs a \`now_reason\`.`);
  if (now && input.after !== undefined)
    throw invalid(phrase`\`now\` cannot wait for \`after\`: give one of them.`);
  if (attempts && (branch ?? pr_url) !== undefined)
    throw invalid(
      phrase`Each of \`attempts\` needs a branch of its own: leave \`branch\` and \`pr_url\` out.`,
    );
  if (from !== undefined) {
    if (!hasRight(tx, "use_checkout"))
      throw new Refusal("forbidden", phrase`Only the owner may start \`from\` their own checkout.`);
    if (pr_url !== undefined || input.needs?.length)
      throw invalid(
        phrase`\`from\` says what the task starts on: leave \`pr_url\` and \`needs\` out.`,
      );
    if (!checkout && !isPath(project.repo))
      throw invalid(
        phrase`\`from\` needs the project's \`checkout\`. Set it with \`update_project\`.`,
      );
  }
  checkRights(tx, input.permission_mode);
  checkBranch(tx, project, input);
  refuseOthersBranch(tx, project, input);
}

function start(
  tx: Tx,
  project: Project,
  input: StartInput,
  hasPrivateName?: boolean,
): { task: Task; note?: string } {
  const { prompt, now, now_reason, description, skip_setup, prove, from } = input;
  const scope = scopeFor(tx, input);
  const needs = (input.needs ?? []).map((reference) => requireTask(tx, reference));
  const startedBy = admitStart(tx, input.name ?? nameFromPrompt(prompt));
  const intake = intakeOf(tx, project, input);
  const keeps_branch = intake?.kind === "pull" || undefined;
  const hurry =
    now && now_reason !== undefined
      ? { reason: redact(now_reason), by: actorOf(tx), lead: callingLead(tx) }
      : undefined;
  const task = addTask(tx, {
    ...input,
    project,
    intake,
    startedBy,
    hasPrivateName,
    haste: now ? "now" : null,
    request: {
      description,
      scope,
      skip_setup,
      prove,
      from,
      keeps_branch,
      runs_on: input.machine,
      now: hurry,
    },
  });
  if (input.after !== undefined) addAfter(tx, task, input.after);
  for (const needed of needs) addEdge(tx, { task: task.id, needs: needed.id, until: "merged" });

  refuseUnpricedTask(tx, task);
  const note = requestPlan(tx, task, input);
  requestChecklist(tx, task, input);
  return { task, note };
}

/** Its name tells it from the others, and is not for the history. */
function startAttempt(
  tx: Tx,
  project: Project,
  input: StartInput,
  implement: string,
  index: number,
) {
  const roles = ModelRole.options.map((role) => [
    role,
    resolveModel(tx, project, input.model, role) ?? undefined,
  ]);
  const name = `${clip(input.name ?? nameFromPrompt(input.prompt), 70)} (${index + 1})`;
  return start(
    tx,
    project,
    { ...input, name, model: { ...Object.fromEntries(roles), implement } },
    true,
  );
}

export const handleStartTask = handler(startTask, {
  target: projectTarget,
  run(tx, project, input) {
    checkStart(tx, project, input);
    const started = input.attempts?.map((model, index) =>
      startAttempt(tx, project, input, model, index),
    ) ?? [start(tx, project, input)];
    const tried = started.map(({ task }) => task);
    const files = claimUploads(tx, input.attachments);
    for (const { session } of tried) attachToMessage(tx, assertFound(session, "its worker"), files);
    if (input.attempts) enterContest(tx, tried);
    const notes = [...new Set(started.flatMap(({ note }) => note ?? []))];
    return (after) => {
      const all = tried.map((task) => taskReply(task)(after).task);
      return { task: assertFound(all[0], "the new task"), notes, attempts: input.attempts && all };
    };
  },
});
