import type { ResultOf, SetAside } from "../../../contract/jobs/index.ts";
import { KeptWork } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { getMachine, isEphemeral } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { findTask, type Task } from "../tasks/index.ts";

const SHOWN = 100;

interface Kept extends Omit<SetAside, "has_ignored"> {
  readonly machine: string;
  readonly at: number;
  /** An ephemeral machine pushes it to this branch of the remote, or says why it may not. */
  readonly branch: string | null;
  readonly obstacle: string | null;
}

const keptWork = table<Kept, "task" | "machine" | "ref">("kept_work", {
  key: ["task", "machine", "ref"],
});

export function noteKeptWork(
  tx: Tx,
  { has_ignored, ...work }: SetAside & { machine: string },
): void {
  const task = findTask(tx, work.task);
  // A machine speaks only for the tasks that it may serve.
  if (!task || getMachine(tx, work.machine).projects?.includes(task.project) === false) return;
  if (keptWork.get(tx, task.id, work.machine, work.ref)?.reason === work.reason) return;
  const isPassing = isEphemeral(getMachine(tx, work.machine));
  const obstacle = isPassing && has_ignored ? "Files that git ignores are never published." : null;
  keptWork.put(tx, { ...work, at: tx.now, branch: null, obstacle });
  if (isPassing) tx.touch("kept", task.id);
  const where = `${work.ref} on ${getMachine(tx, work.machine).name}`;
  record(tx, "work_kept", `${task.name}: work is kept as ${where}. ${work.reason}`, {
    task: task.id,
  });
}

export function listUnpushedWork(tx: Tx, task: Task): Kept[] {
  return keptWork.list(tx, "WHERE task = ? AND branch IS NULL AND obstacle IS NULL", task.id);
}

/** What was set aside on a machine, and is on no branch of the remote. */
export function listWorkOnlyOn(tx: Tx, machine: string): Kept[] {
  return keptWork.list(tx, "WHERE machine = ? AND branch IS NULL", machine);
}

export function noteKeptPush(tx: Tx, kept: Kept, { outcome }: ResultOf<"push_kept">): void {
  keptWork.update(tx, kept, outcome);
}

function describeKept(tx: Tx, task: Task, kept: Kept): KeptWork {
  const { reason, repository, ref, at, branch, obstacle } = kept;
  if (branch !== null)
    return {
      reason,
      at,
      machine: null,
      repository: getProject(tx, task.project).repo,
      ref: branch,
    };
  const machine = getMachine(tx, kept.machine);
  const isGone = isEphemeral(machine) && machine.state === "revoked";
  const fate = [
    obstacle && `It was not pushed: ${obstacle}`,
    isGone && "Its machine has left, so it is lost.",
  ];
  return {
    reason: [reason, ...fate].filter(Boolean).join(" "),
    at,
    machine: machine.name,
    repository,
    ref,
  };
}

export function listKeptWork(tx: Tx, task: Task): KeptWork[] {
  return keptWork
    .list(tx, "WHERE task = ? ORDER BY at DESC LIMIT ?", task.id, SHOWN)
    .map((kept) => describeKept(tx, task, kept));
}
