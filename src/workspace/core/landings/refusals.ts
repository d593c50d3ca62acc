import type { Hold } from "../../../contract/holds.ts";
import { HOUR_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { assertFound, schedule, type Tx } from "../../kernel/index.ts";
import { isAskingAboutTrouble, type Trouble } from "../asks/index.ts";
import { findPull } from "../remote/index.ts";
import { moveTask, type Task, tasks } from "../tasks/index.ts";
import { findRevision } from "../work/index.ts";

/** A try takes the line's time, but a cure may come with nobody there to answer. */
const REFUSED_RETRY_MS = HOUR_MS;

/** The remote would not merge a task's change. */
interface Rejection {
  readonly task: string;
  readonly judged_as: string;
  readonly reason: string;
  readonly since: number;
  readonly retry_at: number;
  /** How many approvals its pull request had then. */
  readonly approvals: number;
  /** The owner declined the ask about it. */
  readonly is_dismissed: boolean;
}

const rejections = table<Rejection, "task">("rejections", {
  key: ["task"],
  flags: ["is_dismissed"],
  isCached: true,
});

function findRefusal(tx: Tx, task: Task): Rejection | undefined {
  const found = rejections.get(tx, task.id);
  return found && found.judged_as === findRevision(tx, task)?.judged_as ? found : undefined;
}

function writeRefusal(tx: Tx, task: Task, rejection: Rejection | undefined): void {
  if (rejection) rejections.put(tx, rejection);
  else rejections.delete(tx, { task: task.id });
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
    ...(earlier?.reason === reason ? earlier : { reason, since: tx.now, is_dismissed: false }),
    task: task.id,
    judged_as: assertFound(findRevision(tx, task), "a passenger's revision").judged_as,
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

export function reconcileRefusal(tx: Tx, task: Task): void {
  if (task.published === null) return;
  const retryAt = task.state === "gating" ? (findRefusal(tx, task)?.retry_at ?? 0) : 0;
  if (retryAt > tx.now) schedule(tx, "task", task.id, retryAt);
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
