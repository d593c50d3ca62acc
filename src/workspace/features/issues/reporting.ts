import { listTaskAsks } from "../../core/asks/index.ts";
import { isOpen, type Task } from "../../core/tasks/index.ts";
import { askTracker, creditOf } from "../../core/work/index.ts";
import { paragraphs, type Tx } from "../../kernel/index.ts";
import { findIssue, issues } from "./store.ts";

/** The issue may be public, so this quotes no log, prompt or reason. */
function describeState(tx: Tx, task: Task): string {
  switch (task.state) {
    case "queued":
      return "Sluice has queued this.";
    case "merged":
      return `Merged into ${task.base} as ${task.merged_sha}. ${creditOf(tx, task)}`.trim();
    case "done":
      return "Sluice finished with nothing to merge.";
    case "dropped":
      return "The task was dropped, and nothing was merged.";
    case "failed":
      return "The task failed, and nothing was merged. Its work is kept.";
    default:
      return listTaskAsks(tx, task.id).length > 0
        ? "Sluice waits for a person's answer."
        : "Sluice is working on this.";
  }
}

/** Keeps an issue told of its task, and followed for as long as that is open. */
export function reconcileIssue(tx: Tx, task: Task): void {
  const issue = task.request.issue && findIssue(tx, task.project, task.request.issue.reference);
  if (!issue) return;
  const text = paragraphs(describeState(tx, task), task.pull && `Pull request: ${task.pull.url}`);
  if (text === issue.reported) return;

  // A report that is replaced may have been posted all the same, so none is known until one ends.
  issues.update(tx, issue, { is_followed: isOpen(task), reported: null });
  tx.touch("tracker", task.project);
  const isStarted = isOpen(task) && task.state !== "queued";
  const state = task.state === "merged" ? "completed" : isStarted ? "started" : null;
  if (
    askTracker(tx, task, {
      action: "report",
      reference: issue.reference,
      task: task.id,
      text,
      state,
    })
  )
    issues.update(tx, issue, { reported: text });
}
