import { MINUTE_MS } from "../../../contract/limits.ts";
import { workspaceHolds } from "../../core/bounds/index.ts";
import { findTrippedGuard } from "../../core/gates/index.ts";
import { machines, needsOf, placeLaunch } from "../../core/machines/index.ts";
import { listProjects, type Project, policyOf, runsOnOf } from "../../core/projects/index.ts";
import { type Task, tasks } from "../../core/tasks/index.ts";
import { schedule, type Tx } from "../../kernel/index.ts";
import { beginMove, findObstacle, profileOf } from "./moving.ts";

/** Many things can free a task to move, so one that must stay is simply looked at again. */
const RECHECK_MS = 5 * MINUTE_MS;

const OPEN_ON_MACHINE =
  "WHERE project = ? AND state IN ('queued', 'working', 'gating', 'landing') AND machine = ?";

/** Moves work off silent machines, in the projects that set `move_after_minutes`. */
export function reconcileStranded(tx: Tx): void {
  for (const project of listProjects(tx)) {
    const minutes = policyOf(project).move_after_minutes;
    if (minutes === null) continue;
    for (const machine of machines.list(tx, "WHERE state = 'unreachable'")) {
      const stranded = tasks.list(tx, OPEN_ON_MACHINE, project.id, machine.id);
      if (stranded.length === 0) continue;

      const dueAt = (machine.last_seen_at ?? 0) + minutes * MINUTE_MS;
      if (tx.now >= dueAt) for (const task of stranded) rescue(tx, project, task);
      schedule(tx, "stranded", "", tx.now < dueAt ? dueAt : tx.now + RECHECK_MS);
    }
  }
}

function rescue(tx: Tx, project: Project, task: Task): void {
  // A submitted head is on the remote, and needs its worktree again only if a gate sends it back.
  if (task.state === "gating" || task.state === "landing") return;
  if (findObstacle(tx, task) || findTrippedGuard(tx, task)) return;
  if (workspaceHolds(tx, "launch").length > 0) return;

  const target = placeLaunch(tx, {
    ...needsOf(project, ["work"]),
    runs_on: task.request.runs_on ?? runsOnOf(project),
    profile: profileOf(tx, task),
    start: "new",
  });
  if (target) beginMove(tx, task, target);
}
