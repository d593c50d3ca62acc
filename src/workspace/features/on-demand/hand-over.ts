import {
  type Job,
  cancelJob,
  findJob,
  getMachine,
  isEphemeral,
  type Machine,
  needsOf,
  runJob,
} from "../../core/machines/index.ts";
import { Grant } from "../../../contract/sync.ts";
import { getProject, policyOf } from "../../core/projects/index.ts";
import { listTaskSessions } from "../../core/sessions/index.ts";
import { getTask, isOpen, isSubmitted, subjectOf, type Task } from "../../core/tasks/index.ts";
import {
  listUnpushedWork,
  noteKeptPush,
  relocate,
  receiveCheckpoint,
  worktreeNeeds,
  worktreePlace,
} from "../../core/work/index.ts";
import { record, type Tx } from "../../kernel/index.ts";

/** A machine that was told to stop has little time. */
const MAX_ERRORS = 3;

export function keepsFailing({ error }: Job): boolean {
  return error !== null && error.count >= MAX_ERRORS;
}

export function mayPushUnfinished(tx: Tx, task: Task): boolean {
  return policyOf(getProject(tx, task.project)).checkpoints;
}

/** Its turn is over, and no job is about to collect or publish what that left. */
function isAtRest(tx: Tx, task: Task): boolean {
  if (task.publishing !== null || task.turn?.needs_collecting) return false;
  return !listTaskSessions(tx, task.id).some(
    ({ launch, place }) => launch !== null && place.kind === "worktree",
  );
}

/** A leaving machine pushes all that a task's worktree holds, which frees the task to go on elsewhere. */
export function handOverWorktree(tx: Tx, task: Task): void {
  const machine = task.machine === null ? undefined : getMachine(tx, task.machine);
  const owner = subjectOf(task);
  // A submitted head is on the remote already.
  const isDue =
    machine?.is_leaving && isOpen(task) && !isSubmitted(task) && mayPushUnfinished(tx, task);
  if (!isDue || task.machines.at(-1) !== machine.id) {
    if (machine?.is_leaving) cancelJob(tx, owner, "hand_over");
    return;
  }
  if (!isAtRest(tx, task) && !findJob(tx, owner, "hand_over")) return;

  const result = runJob(tx, {
    owner,
    kind: "collect",
    name: "hand_over",
    key: machine.id,
    needs: worktreeNeeds(tx, task),
    // Merging the base in is left to the next turn, which can settle a conflict.
    spec: () => ({
      place: { ...worktreePlace(tx, task), receive_base: false },
      needs_checkpoint: true,
    }),
  });
  if (!result) return;
  relocate(tx, receiveCheckpoint(tx, task, result.worktree), null);
  record(
    tx,
    "task_moved",
    `${task.name} goes on from its checkpoint, as ${machine.name} is leaving.`,
    { task: task.id },
  );
  tx.touch("task", task.id);
  tx.touch("slots");
}

function isPassing(machine: Machine): boolean {
  return isEphemeral(machine) && machine.state !== "revoked";
}

/** What an ephemeral machine sets aside is pushed at once, since it may be killed at any time. */
export function pushKeptWork(tx: Tx, id: string): void {
  const task = getTask(tx, id);
  if (!mayPushUnfinished(tx, task)) return;
  for (const kept of listUnpushedWork(tx, task)) {
    if (!isPassing(getMachine(tx, kept.machine))) continue;
    const result = runJob(tx, {
      owner: { kind: "kept", id },
      kind: "push_kept",
      name: `push of ${kept.ref} from ${kept.machine}`,
      key: String(kept.at),
      needs: { ...needsOf(getProject(tx, task.project), Grant.options), pinned: kept.machine },
      spec: () => ({ place: worktreePlace(tx, task), ref: kept.ref }),
    });
    if (result) noteKeptPush(tx, kept, result);
  }
}
