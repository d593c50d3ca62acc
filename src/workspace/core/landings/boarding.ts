import type { Passenger } from "../../../contract/jobs/index.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { withTrailers } from "../../../contract/message.ts";
import { redact } from "../../../contract/redact.ts";
import {
  assertFound,
  clip,
  listed,
  paragraphs,
  record,
  survey,
  type Tx,
} from "../../kernel/index.ts";
import { getProject, type Project, policyOf } from "../projects/index.ts";
import { readBase, recipeFor } from "../remote/index.ts";
import {
  findRevision,
  getTask,
  isDescribed,
  publicText,
  type Task,
  tasks,
} from "../tasks/index.ts";
import { type Landing, type Line, landings, updateLine } from "./store.ts";

/** The most tasks that may still merge, where something bounds that. */
export const mergeAllowance = survey<null, number>();

/** The forge can only vouch for a pull request's own head, so that must contain the base. */
export function mustBeUpToDate(tx: Tx, project: Project, task: Task): boolean {
  if (task.pull === null) return false;
  if (project.facts?.rules?.requires_up_to_date) return true;
  const { tier, ci_on_landing_branch } = policyOf(project);
  const hasCi = project.facts?.has_forge_ci === true && tier !== "fast";
  return hasCi && !ci_on_landing_branch && !recipeFor(tx, task);
}

/** A head that passes with the red commit in it is what mends the base. */
export function mendsBase(tx: Tx, task: Task, redSha: string): boolean {
  return task.options.is_repair === true || findRevision(tx, task)?.facts.merge_base === redSha;
}

export function listReady(tx: Tx, { project, base }: Line): Task[] {
  const clause = "WHERE project = ? AND state = 'landing' AND base = ? ORDER BY place DESC LIMIT ?";
  return tasks.list(tx, clause, project, base, 4 * LIMITS.train_tasks);
}

/** Tasks share a candidate only if they would be merged and tested in the same way. */
function trainKind(task: Task): string {
  return JSON.stringify([task.options.method, task.options.check, task.pull === null]);
}

function chooseTrain(tx: Tx, line: Line, project: Project): Task[] {
  const { red } = readBase(tx, line.project, line.base);
  const ready = listReady(tx, line)
    .filter((task) => isDescribed(findRevision(tx, task)))
    .filter((task) => !red || mendsBase(tx, task, red.sha));
  const suspects = line.suspects
    .map((id) => getTask(tx, id))
    .filter((task) => ready.some(({ id }) => id === task.id));
  if (suspects.length !== line.suspects.length)
    updateLine(tx, line, { suspects: suspects.map(({ id }) => id) });

  const pool = suspects.length > 0 ? suspects.slice(0, Math.ceil(suspects.length / 2)) : ready;
  const [first] = pool;
  if (!first) return [];
  const isAlone =
    red !== null || first.options.method !== undefined || mustBeUpToDate(tx, project, first);
  const size = Math.min(isAlone ? 1 : LIMITS.train_tasks, ...mergeAllowance.of(tx, null));
  return pool.filter((task) => trainKind(task) === trainKind(first)).slice(0, Math.max(0, size));
}

function passengerOf(tx: Tx, task: Task, landing: string): Passenger {
  const head = { sha: assertFound(task.published, "a submitted head"), branch: task.branch };
  const { title, body } = publicText(tx, task);
  const trailers = [
    `Sluice-Task: ${task.id}`,
    `Sluice-Head: ${head.sha}`,
    `Sluice-Landing: ${landing}`,
  ];
  const text = paragraphs(
    task.pull ? `${title} (#${task.pull.number})` : title,
    task.kind === "work" && clip(body, 2_000),
  );
  const message = withTrailers(text, trailers);
  return { task: task.id, head, pull: task.pull?.number ?? null, message: redact(message) };
}

/** Opens a landing for the tasks that are ready, or for half of those that failed together. */
export function board(tx: Tx, line: Line): Landing | undefined {
  const project = getProject(tx, line.project);
  const train = chooseTrain(tx, line, project);
  const [first] = train;
  if (!first) return undefined;

  const id = tx.newId();
  const about = { task: train.length === 1 ? first.id : null };
  if (!line.blocked)
    record(
      tx,
      "landing_started",
      `Landing ${listed(train.map(({ name }) => name))} on ${line.base}.`,
      about,
    );
  return landings.append(tx, {
    id,
    project: line.project,
    base: line.base,
    state: "building",
    method: first.options.method ?? policyOf(project).method,
    passengers: train.map((task) => passengerOf(tx, task, id)),
    build: null,
    checks: [],
    failure: null,
    is_cancelled: false,
    is_discarded: false,
    reason: null,
    created_at: tx.now,
    changed_at: tx.now,
  });
}
