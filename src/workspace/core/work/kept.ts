import { SetAside } from "../../../contract/jobs/index.ts";
import { KeptWork } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { getMachine } from "../machines/index.ts";
import { findTask, type Task } from "../tasks/index.ts";

const SHOWN = 100;

const keptWork = table<SetAside & { machine: string; at: number }, "task" | "machine" | "ref">(
  "kept_work",
  {
    key: ["task", "machine", "ref"],
  },
);

export function noteKeptWork(tx: Tx, work: SetAside & { machine: string }): void {
  const task = findTask(tx, work.task);
  // A machine speaks only for the tasks that it may serve.
  if (!task || getMachine(tx, work.machine).projects?.includes(task.project) === false) return;
  if (keptWork.get(tx, task.id, work.machine, work.ref)?.reason === work.reason) return;
  keptWork.put(tx, { ...work, at: tx.now });
  const where = `${work.ref} on ${getMachine(tx, work.machine).name}`;
  record(tx, "work_kept", `${task.name}: work is kept as ${where}. ${work.reason}`, {
    task: task.id,
  });
}

export function listKeptWork(tx: Tx, task: Task): KeptWork[] {
  return keptWork
    .list(tx, "WHERE task = ? ORDER BY at DESC LIMIT ?", task.id, SHOWN)
    .map(({ task: _, machine, ...work }) => ({ ...work, machine: getMachine(tx, machine).name }));
}
