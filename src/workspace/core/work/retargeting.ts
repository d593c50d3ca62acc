import { OPEN_STATES } from "../../../contract/views/tasks.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { getProject } from "../projects/index.ts";
import { isSubmitted, moveTask, type Task, tasks, updateTask } from "../tasks/index.ts";
import { requestRefresh } from "./refreshing.ts";
import { askForge } from "./repository.ts";

/** Tasks that were bound for a project's old base follow it to the new one. */
export function followProjectBase(
  tx: Tx,
  { project, from, to }: { project: string; from: string; to: string },
): void {
  const bound = "WHERE project = ? AND state = ? AND coalesce(next_base, base) = ?";
  for (const task of [...OPEN_STATES, "failed"].flatMap((state) =>
    tasks.list(tx, bound, project, state, from),
  )) {
    updateTask(tx, task, task.started_at === null ? { base: to } : { next_base: to });
    tx.touch("task", task.id);
  }
}

/** Its approval stands, since a landing still compares the change with the one that was judged. */
export function advanceRetargeting(tx: Tx, task: Task): Task {
  const { next_base: base } = task;
  if (base === null || task.is_committing || !getProject(tx, task.project).facts) return task;
  if (!retargetPull(tx, task, base)) return task;

  record(tx, "task_changed", `${task.name} now merges into ${base}.`, { task: task.id });
  tx.touch("remote", task.project);
  if (task.session !== null) tx.touch("session", task.session);
  return moveTask(tx, task, isSubmitted(task) ? "gating" : task.state, { base, next_base: null });
}

/** True once its pull request, if it has one, targets `base`. */
function retargetPull(tx: Tx, task: Task, base: string): boolean {
  const { pull } = task;
  if (pull === null) return true;
  const result = askForge(
    tx,
    task,
    { name: "retarget", key: base },
    { action: "retarget", pull: pull.number, base },
  );
  return result !== undefined;
}

/** True once it is under way. The pull request goes first: a forge closes one whose base is deleted. */
export function rebaseOnto(tx: Tx, task: Task, base: string): boolean {
  if (!retargetPull(tx, task, base)) return false;
  requestRefresh(tx, updateTask(tx, task, { base }), "rebase");
  tx.touch("remote", task.project);
  return true;
}
