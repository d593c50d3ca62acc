import type { PacketStatus } from "../../../contract/views/batches.ts";
import { getSession } from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { listSeries } from "../../core/work/index.ts";
import { assertFound, type Tx } from "../../kernel/index.ts";
import { type Batch, listRuns, type Run } from "./store.ts";

export interface Standing {
  readonly run: Run;
  readonly task: Task;
  readonly status: PacketStatus;
}

const UNMET: readonly PacketStatus[] = ["failed", "stalled", "skipped", "blocked"];

/** Where every packet stands, by wave. It is derived from the tasks, and never stored. */
export function listStandings(tx: Tx, batch: Batch): Standing[] {
  const tasks = new Map(listSeries(tx, batch.id).map((task) => [task.id, task]));
  const statuses = new Map<string, PacketStatus>();
  return listRuns(tx, batch).map((run) => {
    const task = assertFound(tasks.get(run.task), "a packet's task");
    const isBlocked = run.packet.needs.some((id) => UNMET.includes(statuses.get(id) ?? "pending"));
    const status = statusOf(run, task, isBlocked);
    statuses.set(run.packet.id, status);
    return { run, task, status };
  });
}

function statusOf(run: Run, task: Task, isBlocked: boolean): PacketStatus {
  switch (task.state) {
    case "queued":
      return isBlocked ? "blocked" : "pending";
    case "merged":
      return "succeeded";
    case "failed":
      return run.has_stalled ? "stalled" : "failed";
    case "done":
    case "dropped":
      return "skipped";
    default:
      return "running";
  }
}

export function having(standings: readonly Standing[], ...statuses: PacketStatus[]): Standing[] {
  return standings.filter(({ status }) => statuses.includes(status));
}

export function idsOf(standings: readonly Standing[]): string[] {
  return standings.map(({ run }) => run.packet.id);
}

export function isLaunched(tx: Tx, { session }: Task): boolean {
  return session !== null && getSession(tx, session).launch !== null;
}
