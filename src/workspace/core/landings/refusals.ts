import { HOUR_MS } from "../../../contract/limits.ts";
import { type Hold, schedule, type Tx } from "../../kernel/index.ts";
import { isAskingAboutTrouble, type Trouble } from "../asks/index.ts";
import { addEvidence, type Evidence, readEvidence } from "../gates/index.ts";
import { findPull } from "../remote/index.ts";
import { findRevision, findTask, moveTask, type Task, tasks } from "../tasks/index.ts";

/** A try takes the line's time, but a cure may come with nobody there to answer. */
const REFUSED_RETRY_MS = HOUR_MS;

function findRefusal(tx: Tx, task: Task): Evidence["refusal"] {
  const revision = findRevision(tx, task);
  return revision && readEvidence(tx, { task: task.id, sha: revision.judged_as }).refusal;
}

function writeRefusal(tx: Tx, task: Task, refusal: Evidence["refusal"]): void {
  const revision = findRevision(tx, task);
  if (revision) addEvidence(tx, { task: task.id, sha: revision.judged_as }, { refusal });
  tx.touch("task", task.id);
  tx.touch("stuck");
}

function approvalsOf(tx: Tx, task: Task): number {
  return findPull(tx, task)?.approvals ?? 0;
}

/** Takes a task that the remote will not merge out of the line, so that others can land. */
export function stepAside(tx: Tx, task: Task, reason: string): void {
  const earlier = findRefusal(tx, task);
  writeRefusal(tx, task, {
    ...(earlier?.reason === reason ? earlier : { reason, since: tx.now }),
    retry_at: tx.now + REFUSED_RETRY_MS,
    approvals: approvalsOf(tx, task),
  });
  if (task.state === "landing") moveTask(tx, task, "gating");
}

/** A new approval on the forge may be the cure, so it ends the wait. */
export function refusalHold(tx: Tx, task: Task): Hold | undefined {
  const refusal = findRefusal(tx, task);
  if (!refusal || tx.now >= refusal.retry_at || approvalsOf(tx, task) > refusal.approvals)
    return undefined;
  return { kind: "landing", reason: refusal.reason };
}

export function reconcileRefusal(tx: Tx, id: string): void {
  const task = findTask(tx, id);
  if (!task?.published) return;
  const retryAt = task.state === "gating" ? (findRefusal(tx, task)?.retry_at ?? 0) : 0;
  if (retryAt > tx.now) schedule(tx, "task", id, retryAt);
  // The ask goes once its task has merged, ended or changed.
  if (retryAt > 0 || isAskingAboutTrouble(tx, task.project)) tx.touch("stuck");
}

export function listRefusals(tx: Tx): Trouble[] {
  const submitted = tasks.list(tx, "WHERE state IN ('gating', 'landing') ");
  return submitted.flatMap((task) => {
    const refusal = findRefusal(tx, task);
    if (!refusal || refusal.is_dismissed) return [];
    return {
      project: task.project,
      since: refusal.since,
      title: `The ${task.pull ? "forge" : "remote"} refuses to merge ${task.name}`,
      reason: refusal.reason,
      retry: () => writeRefusal(tx, task, undefined),
      dismiss: () => writeRefusal(tx, task, { ...refusal, is_dismissed: true }),
    };
  });
}
