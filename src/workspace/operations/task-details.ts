import { getTaskDetails } from "../../contract/operations/tasks.ts";
import { redact } from "../../contract/redact.ts";
import type { Launch, Revision as RevisionView } from "../../contract/views/tasks.ts";
import { readEvidence, reviewPrefix, reviews, showProof } from "../core/gates/index.ts";
import { getMachine } from "../core/machines/index.ts";
import { getProject, policyOf } from "../core/projects/index.ts";
import { findCommitChecks, forgeFailure, listHeadRuns } from "../core/remote/index.ts";
import { listLaunches, listTaskSessions } from "../core/sessions/index.ts";
import { getTask, type Task } from "../core/tasks/index.ts";
import {
  describeTask,
  descriptionOf,
  listAmendments,
  listEdges,
  listKeptWork,
  listRevisions,
  outcomeOf,
  promptOf,
  publicText,
  type Revision,
  taskTarget,
} from "../core/work/index.ts";
import { handler, sees, type Tx } from "../kernel/index.ts";

const SHOWN = 50;

function describeRevision(tx: Tx, task: Task, revision: Revision): RevisionView {
  const { sha, created_at, facts, verdicts } = revision;
  const { candidate } = readEvidence(tx, revision);
  const check = listHeadRuns(tx, revision).findLast((run) => !run.is_superseded)?.failure;
  const onForge =
    findCommitChecks(tx, task.project, sha)?.checks.filter(({ state }) => state === "failed") ?? [];
  const own = reviews
    .list(tx, "WHERE task = ?", task.id)
    .filter(({ name }) => name.startsWith(reviewPrefix(revision)));
  return {
    sha,
    created_at,
    files: facts.files,
    lines_added: facts.lines_added,
    lines_removed: facts.lines_removed,
    gates: [...verdicts],
    check_log: (candidate ?? check)?.log ?? (onForge.length > 0 ? forgeFailure(onForge).log : null),
    proof: showProof(tx, revision),
    findings: own.flatMap(({ findings }) => findings),
  };
}

function describeLaunches(tx: Tx, task: Task): Launch[] {
  const all = listTaskSessions(tx, task.id).flatMap(({ id: session, role }) =>
    listLaunches(tx, session, SHOWN).map(
      ({ id, model, machine, outcome, error, reply, usage, started_at, ended_at }) => ({
        id,
        session,
        role,
        model,
        machine: getMachine(tx, machine).name,
        outcome,
        error,
        reply,
        usage,
        started_at,
        ended_at,
      }),
    ),
  );
  return all.sort((a, b) => b.started_at - a.started_at).slice(0, SHOWN);
}

export const handleTaskDetails = handler(getTaskDetails, {
  target: taskTarget,
  run: (tx, task) => ({
    task: describeTask(tx, task),
    prompt: redact(promptOf(tx, task)),
    description: descriptionOf(task) && redact(descriptionOf(task) ?? ""),
    scope: [...(task.request.scope ?? [])],
    scope_changes: listAmendments(tx, task).map((change) => redact(change)),
    message: task.published === null ? null : publicText(tx, task),
    has_preview: policyOf(getProject(tx, task.project)).preview !== null,
    model: task.model,
    needs: listEdges(tx, task.id).flatMap(({ needs, until }) => {
      const { id, name, state, project } = getTask(tx, needs);
      return sees(tx, project) ? { id, name, until, state } : [];
    }),
    revisions: listRevisions(tx, task, SHOWN).map((revision) =>
      describeRevision(tx, task, revision),
    ),
    launches: describeLaunches(tx, task),
    receipt: outcomeOf(tx, task).receipt,
    kept: listKeptWork(tx, task),
  }),
});
