import { LIMITS } from "../../../contract/limits.ts";
import type { Landing as LandingView, Line as LineView } from "../../../contract/views/tasks.ts";
import { inSight, type Tx } from "../../kernel/index.ts";
import { getProject } from "../projects/index.ts";
import { getTask, lineOf, type Task, tasks } from "../tasks/index.ts";
import { listReady } from "./boarding.ts";
import { checkLengthOf, expectedAt } from "./capacity.ts";
import { idsAboard, type Landing, type Line, listOpenLandings, readLine } from "./store.ts";

const MOST_SHOWN = 500;

export function describeLanding(tx: Tx, landing: Landing): LandingView {
  const { id, base, state, reason, failure, created_at, build } = landing;
  return {
    id,
    base,
    state,
    reason: reason ?? failure?.reason ?? null,
    has_failed: failure !== null,
    expected_at: expectedAt(tx, landing),
    created_at,
    project: getProject(tx, landing.project).name,
    tasks: landing.passengers.map(({ task, head }) => ({
      id: task,
      name: getTask(tx, task).name,
      head: head.sha,
    })),
    base_sha: build?.base_sha ?? null,
    candidate: build?.steps.at(-1)?.sha ?? null,
    ended_at: state === "landed" || state === "void" ? landing.changed_at : null,
  };
}

function describeLine(tx: Tx, line: Line): LineView {
  const candidates = listOpenLandings(tx, line).flatMap((landing) => {
    const at = expectedAt(tx, landing);
    return at === null ? [] : [{ at, aboard: idsAboard(landing) }];
  });
  const suspects = [...line.suspects, ...line.accused];
  const lastAt = Math.max(...candidates.map(({ at }) => at));
  let waiting = 0;

  function landsAt(task: Task): number | null {
    if (line.accused.includes(task.id) || candidates.length === 0) return null;
    const own = candidates.filter(({ aboard }) => aboard.includes(task.id));
    if (own.length > 0) return Math.min(...own.map(({ at }) => at));
    const lengthMs = checkLengthOf(tx, task);
    const trains = Math.ceil(++waiting / LIMITS.train_tasks) + Number(line.suspects.length > 0);
    return lengthMs === undefined ? null : lastAt + trains * lengthMs;
  }
  return {
    project: getProject(tx, line.project).name,
    base: line.base,
    tasks: listReady(tx, line, MOST_SHOWN).map((task) => ({
      id: task.id,
      name: task.name,
      is_suspect: suspects.includes(task.id),
      lands_at: landsAt(task),
    })),
  };
}

export function describeLines(tx: Tx, project: string | null): LineView[] {
  const ready = tasks.list(
    tx,
    `WHERE state = 'landing' AND (?1 IS NULL OR project = ?1) AND ${inSight(tx)} LIMIT ?2`,
    project,
    MOST_SHOWN,
  );
  return [...new Set(ready.map(lineOf))].map((id) => describeLine(tx, readLine(tx, id)));
}
