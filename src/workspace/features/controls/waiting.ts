import type { Hold } from "../../../contract/holds.ts";
import { LIMITS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { isAmong, MERGERS } from "../../../contract/roles.ts";
import { findTaskAsk, listTaskAsks } from "../../core/asks/index.ts";
import { awaitsApproval } from "../../core/gates/index.ts";
import { listStartedTasks, type Task, tasks } from "../../core/tasks/index.ts";
import { describeTask, listLostNeeds } from "../../core/work/index.ts";
import {
  assertFound,
  callerOf,
  findHold,
  handler,
  sees,
  type Tx,
  withinSight,
} from "../../kernel/index.ts";

const QUEUED_FOR_A_PERSON = `WHERE state = 'queued' AND bucket IS NULL AND (kind = 'milestone'
  OR EXISTS (SELECT 1 FROM edges JOIN tasks needed ON needed.id = needs WHERE task = tasks.id
    AND until IN ('merged', 'submitted') AND needed.state IN ('done', 'dropped', 'failed')))
  ORDER BY place LIMIT ?`;

export function findWaiting(tx: Tx): { id: string; name: string; sha: string }[] {
  return listStartedTasks(tx)
    .filter((task) => awaitsApproval(tx, task))
    .map(({ id, name, published }) => ({ id, name, sha: assertFound(published, "a judged head") }));
}

/** The hold that nothing but a person's word lifts, if no ask puts it to the owner. */
function unaskedHold(tx: Tx, task: Task): Hold | undefined {
  if (listTaskAsks(tx, task.id).length > 0) return undefined;
  const { holds } = describeTask(tx, task);
  const lost = task.state === "queued" ? listLostNeeds(tx, task) : [];
  if (lost.some(({ id }) => !findTaskAsk(tx, id, "dependency"))) return findHold(holds, "needs");
  return findHold(holds, "approval", "milestone");
}

export const handleListWaiting = handler(operations.listWaiting, {
  target: withinSight,
  run(tx) {
    const queued = tasks.list(tx, QUEUED_FOR_A_PERSON, LIMITS.open_asks_listed);
    const { person, role } = callerOf(tx);
    const isOwn = (task: Task) =>
      sees(tx, task.project) &&
      (person === undefined || isAmong(MERGERS, role) || task.requested_by === person);
    const unasked = [...listStartedTasks(tx), ...queued].filter(isOwn).flatMap((task) => {
      const hold = unaskedHold(tx, task);
      return hold ? { id: task.id, name: task.name, sha: task.published, hold } : [];
    });
    return { tasks: findWaiting(tx), unasked };
  },
});
