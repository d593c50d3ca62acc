import type { Hold } from "../../../contract/holds.ts";
import type { SpecOf } from "../../../contract/jobs/index.ts";
import { Grant } from "../../../contract/sync.ts";
import { OPEN_STATES } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import type { Subject, Tx } from "../../kernel/index.ts";
import { jobHolds, needsOf, runJob } from "../machines/index.ts";
import { getProject, listProjects, type Project, repositoryOf } from "../projects/index.ts";
import type { LaunchEnding } from "../sessions/index.ts";
import {
  findTask,
  getTask,
  hasOpenTasks,
  isOpen,
  listProjectTasks,
  type Task,
  tasks,
} from "../tasks/index.ts";
import { endTask, listMergedNeeds, outcomeOf } from "../work/index.ts";
import { isRewound, noteMoved } from "./rewinds.ts";
import { noteSeen } from "./store.ts";

const RECENT_MERGES = 200;

/** The workspace and the repository may disagree on what has merged, and a host is finding out. */
interface Audit {
  readonly project: string;
  readonly id: string;
  /** Tasks up to this one came from a backup, so each may have merged since it was taken. */
  readonly through_seq: number;
  /** Merged tasks to look for, besides the recent ones. */
  readonly suspects: readonly string[];
}

const audits = table<Audit, "project">("audits", {
  key: ["project"],
  json: ["suspects"],
  isCached: true,
});

/** A new id each time, since a look that is under way may have missed the cause. */
export function requestAudit(tx: Tx, project: string, more: Partial<Audit> = {}): void {
  const before = audits.get(tx, project);
  audits.put(tx, {
    project,
    id: tx.newId(),
    through_seq: more.through_seq ?? before?.through_seq ?? 0,
    suspects: [...new Set([...(before?.suspects ?? []), ...(more.suspects ?? [])])],
  });
  tx.touch("audit", project);
}

export function auditAfterRestore(tx: Tx): void {
  const through_seq = tasks.pick(tx, "seq", "ORDER BY seq DESC LIMIT 1") ?? 0;
  for (const { id } of listProjects(tx))
    if (hasOpenTasks(tx, id)) requestAudit(tx, id, { through_seq });
}

/** A host defers a task's first turn when its base lacks something that it needs. */
export function auditIfNeedIsMissing(tx: Tx, { session, result }: LaunchEnding): void {
  if (result.outcome !== "deferred" || session.task === null) return;
  const task = getTask(tx, session.task);
  const suspects = listMergedNeeds(tx, task).map(({ id }) => id);
  if (suspects.length > 0) requestAudit(tx, task.project, { suspects });
}

function ownerOf(project: string): Subject {
  return { kind: "audit", id: project };
}

export function auditHold(tx: Tx, task: Task): Hold | undefined {
  const audit = audits.get(tx, task.project);
  if (!audit || (task.seq > audit.through_seq && listMergedNeeds(tx, task).length === 0))
    return undefined;
  const causes = jobHolds(tx, ownerOf(task.project)).map(({ reason }) => ` ${reason}`);
  return { kind: "audit", reason: `A host is checking what has really merged.${causes.join("")}` };
}

export function reconcileAudit(tx: Tx, id: string): void {
  const audit = audits.get(tx, id);
  if (!audit) return;
  const project = getProject(tx, id);
  const result = project.is_removed
    ? { tips: [], landed: [], moved: [] }
    : runJob(tx, {
        owner: ownerOf(id),
        kind: "audit",
        key: audit.id,
        needs: needsOf(project, Grant.options),
        spec: () => questionFor(tx, project, audit),
      });
  if (!result) return;

  audits.delete(tx, audit);
  for (const tip of result.tips) noteSeen(tx, id, tip);
  for (const { task: found, sha } of result.landed) {
    const task = findTask(tx, found);
    const isFromBackup = task?.project === id && task.seq <= audit.through_seq;
    if (isFromBackup && isOpen(task) && !task.is_committing) noteFoundMerged(tx, task, sha);
  }
  noteMoved(tx, id, result.moved);
  const setAside = tasks.list(tx, "WHERE project = ? AND state = 'queued' AND bucket IS NULL", id);
  for (const task of setAside) tx.touch("task", task.id);
  tx.touch("project_changed");
}

function questionFor(tx: Tx, project: Project, { suspects }: Audit): Omit<SpecOf<"audit">, "kind"> {
  const recent = tasks.list(
    tx,
    "WHERE project = ? AND state = 'merged' ORDER BY place LIMIT ?",
    project.id,
    RECENT_MERGES,
  );
  const merged = [...recent, ...suspects.map((id) => getTask(tx, id))].flatMap((task) => {
    const { id, base, merged_sha } = task;
    const { receipt } = outcomeOf(tx, task);
    if (base === null || merged_sha === null || isRewound(tx, id)) return [];
    const before = receipt?.merged_sha === merged_sha ? receipt.before_sha : null;
    return { task: id, base, before, sha: merged_sha };
  });
  const open = OPEN_STATES.flatMap((state) =>
    listProjectTasks(tx, project.id, state, RECENT_MERGES),
  );
  const bases = [project, ...open, ...merged].flatMap(({ base }) => base ?? []);
  return { repository: repositoryOf(project), bases: [...new Set(bases)], merged };
}

/** Sluice landed it, and the workspace has since been restored to a time before that. */
export function noteFoundMerged(tx: Tx, task: Task, sha: string): void {
  endTask(tx, task, "merged", "It was found on its base, where Sluice had landed it.", {
    merged_sha: sha,
  });
}
