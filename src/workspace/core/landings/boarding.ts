import type { Passenger } from "../../../contract/jobs/index.ts";
import { LIMITS } from "../../../contract/limits.ts";
import { assertFound, listed, record, type Tx } from "../../kernel/index.ts";
import { getProject, type Project, policyOf } from "../projects/index.ts";
import { checkFor, readBase } from "../remote/index.ts";
import { getTask, type Task, tasks } from "../tasks/index.ts";
import { commitAuthorOf, findRevision, isDescribed, landingMessage } from "../work/index.ts";
import type { Ready } from "./plan.ts";
import { type Line, landings, ownerOf } from "./store.ts";

/** The forge can only vouch for a pull request's own head, so that must contain the base. */
export function mustBeUpToDate(tx: Tx, project: Project, task: Task): boolean {
  if (task.pull === null) return false;
  if (project.facts?.rules?.requires_up_to_date) return true;
  const { tier, ci_on_landing_branch } = policyOf(project);
  const hasCi = project.facts?.has_forge_ci === true && tier !== "fast";
  return hasCi && !ci_on_landing_branch && !checkFor(tx, task);
}

/** A head that passes with the red commit in it is what mends the base. */
export function mendsBase(tx: Tx, task: Task, redSha: string): boolean {
  return task.request.is_repair === true || findRevision(tx, task)?.facts.merge_base === redSha;
}

export function listReady(
  tx: Tx,
  { project, base }: Line,
  limit: number = 4 * LIMITS.train_tasks,
): Task[] {
  const clause = "WHERE project = ? AND state = 'landing' AND base = ? ORDER BY place DESC LIMIT ?";
  return tasks.list(tx, clause, project, base, limit);
}

export function describeReady(tx: Tx, line: Line): Ready[] {
  const project = getProject(tx, line.project);
  const { red } = readBase(tx, line.project, line.base);
  return listReady(tx, line)
    .filter((task) => isDescribed(findRevision(tx, task)) && (!red || mendsBase(tx, task, red.sha)))
    .map((task) => ({
      id: task.id,
      trainKind: JSON.stringify([task.request.method, task.request.check, task.pull === null]),
      mustGoAlone:
        red !== null || task.request.method !== undefined || mustBeUpToDate(tx, project, task),
    }));
}

function passengerOf(tx: Tx, task: Task): Passenger {
  const head = { sha: assertFound(task.published, "a submitted head"), branch: task.branch };
  return {
    task: task.id,
    head,
    pull: task.pull?.number ?? null,
    message: landingMessage(tx, task),
    // A pull request that someone else opened stays theirs, and its branch is never rewritten.
    author: task.request.keeps_branch ? undefined : commitAuthorOf(tx, task),
  };
}

/** Opens a landing. Only one that is sure to be needed is announced. */
export function board(tx: Tx, line: Line, ids: readonly string[], isAnnounced: boolean): void {
  const train = ids.map((id) => getTask(tx, id));
  const first = assertFound(train[0], "a task to board");
  const id = tx.newId();
  const about = { task: train.length === 1 ? first.id : null };
  if (isAnnounced && !line.blocked)
    record(
      tx,
      "landing_started",
      `Landing ${listed(train.map(({ name }) => name))} on ${line.base}.`,
      about,
    );
  const landing = landings.append(tx, {
    id,
    project: line.project,
    base: line.base,
    state: "building",
    method: first.request.method ?? policyOf(getProject(tx, line.project)).method,
    passengers: train.map((task) => passengerOf(tx, task)),
    skipped: [],
    standing: "current",
    build: null,
    checks: [],
    failure: null,
    is_cancelled: false,
    is_discarded: false,
    reason: null,
    created_at: tx.now,
    changed_at: tx.now,
  });
  tx.touch("landing", ownerOf(landing).id);
}
