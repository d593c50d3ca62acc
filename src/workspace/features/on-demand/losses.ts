// What a departing machine would take with it.
import { Grant } from "../../../contract/sync.ts";
import {
  type Job,
  jobs,
  type Machine,
  needsOf,
  removeJob,
  runJob,
} from "../../core/machines/index.ts";
import { getProject } from "../../core/projects/index.ts";
import { getTask, isOpen, type Task, tasks } from "../../core/tasks/index.ts";
import { listWorkOnlyOn, outcomeOf, repositoryFor, sharedHeadOf } from "../../core/work/index.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { mayPushUnfinished } from "./hand-over.ts";

/** A finished sweep stays until its machine has left, so that it is made once. */
function listSweeps(tx: Tx, { id }: Machine): Job[] {
  return jobs.list(tx, "WHERE kind = 'sweep' AND key = ?", id);
}

/** Has the stashes and side branches of its remaining worktrees set aside. Says whether any was begun. */
export function beginSweeps(tx: Tx, machine: Machine): boolean {
  if (listSweeps(tx, machine).length > 0) return false;
  const remaining = tasks.list(tx, "WHERE instr(machines, ?)", machine.id).filter((task) => {
    const { tidied, leftover } = outcomeOf(tx, task);
    return !tidied.includes(machine.id) || leftover !== null;
  });
  for (const task of remaining)
    runJob(tx, {
      owner: { kind: "kept", id: task.id },
      kind: "sweep",
      name: `sweep of ${machine.id}`,
      key: machine.id,
      needs: { ...needsOf(getProject(tx, task.project), Grant.options), pinned: machine.id },
      spec: () => ({ repository: repositoryFor(tx, task), task: task.id }),
    });
  return remaining.length > 0;
}

/** A head that is one of its forks is the base's own commit. */
function hasUnpushedCommits(task: Task): boolean {
  const { head, forks } = task;
  return head !== null && head.sha !== sharedHeadOf(task)?.sha && !forks.includes(head.sha);
}

/** Says on each task what a departing machine takes with it, and gives the same sentences. */
export function reportLosses(tx: Tx, machine: Machine, failing: readonly Job[] = []): string[] {
  const losses: string[] = [];
  const failureOf = (task: Task, ...kinds: Job["kind"][]) =>
    failing.find(({ owner_id, kind }) => owner_id === task.id && kinds.includes(kind))?.error
      ?.message;

  function report(task: Task, what: string, cause?: string): void {
    const why = mayPushUnfinished(tx, task) ? cause : "The project's checkpoints are off.";
    const text = `${task.name}: ${machine.name} has left with work that was not pushed. ${what} ${why ?? ""}`;
    record(tx, "work_lost", text.trim(), { task: task.id });
    losses.push(text.trim());
  }

  for (const task of tasks.list(tx, "WHERE machine = ? AND state != 'merged'", machine.id)) {
    // Any other is cleaned up, which sets its work aside.
    const isUnfinished = isOpen(task) || (task.state === "failed" && !task.is_archived);
    const failure = failureOf(task, "collect", "publish");
    if (isUnfinished && (failure !== undefined || hasUnpushedCommits(task)))
      report(task, "Its latest commits.", failure);
  }
  for (const { kind, owner_id, error } of failing)
    if (kind === "clean" || kind === "sweep")
      report(getTask(tx, owner_id), "Whatever its worktree still holds.", error?.message);
  for (const job of listSweeps(tx, machine)) {
    if (job.result?.kind === "sweep" && job.result.has_inner_work)
      report(getTask(tx, job.owner_id), "A submodule or another repository in its worktree.");
    removeJob(tx, job);
  }
  for (const { task: id, reason, obstacle } of listWorkOnlyOn(tx, machine.id)) {
    const task = getTask(tx, id);
    report(task, reason, obstacle ?? failureOf(task, "push_kept"));
  }
  return losses;
}
