import type { Hold } from "../../../contract/holds.ts";
import { HOUR_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import { findTaskAsk } from "../../core/asks/index.ts";
import { listTaskSessions, stopLaunch } from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import {
  describeTask,
  refuseIfCommitting,
  refuseIfEnded,
  releaseSlot,
  requeue,
  taskReply,
  taskTarget,
} from "../../core/work/index.ts";
import {
  clockTime,
  dayOf,
  findHold,
  handler,
  hasRight,
  nextTimeOfDay,
  record,
  schedule,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";

interface Pause {
  readonly task: string;
  readonly reason: string;
  readonly until_at: number | null;
  /** Only the owner lifts it. */
  readonly is_owners: boolean;
}

const pauses = table<Pause, "task">("pauses", {
  key: ["task"],
  flags: ["is_owners"],
  isCached: true,
});

export function forgetPause(tx: Tx, { id }: Task): void {
  if (pauses.get(tx, id)) pauses.delete(tx, { task: id });
}

export function pauseHold(tx: Tx, task: Task): Hold | undefined {
  const pause = pauses.get(tx, task.id);
  if (!pause) return undefined;
  const until = pause.until_at === null ? "it is resumed" : clockTime(tx, pause.until_at);
  return { kind: "paused", reason: `Paused until ${until}: ${pause.reason}` };
}

function tomorrowMorning(tx: Tx): number {
  const next = nextTimeOfDay(tx, 9, 0);
  return dayOf(tx, next) === dayOf(tx, tx.now) ? nextTimeOfDay(tx, 9, 0, next) : next;
}

/** A task that gave up its slot waits for one again, unless `haste` takes it past the limit. */
function lift(tx: Tx, task: Task, haste: "now" | null): void {
  forgetPause(tx, task);
  const isWaitingOnPlan = findTaskAsk(tx, task.id, "plan");
  if (task.state === "queued") {
    if (task.started_at !== null) requeue(tx, task, haste);
  } else if (!task.has_slot && task.kind === "work" && !isWaitingOnPlan) {
    requeue(tx, task, haste);
  }
  for (const { id } of listTaskSessions(tx, task.id)) tx.touch("session", id);
  tx.touch("task", task.id);
  record(tx, "task_changed", `${task.name} is no longer paused.`, { task: task.id });
}

export function reconcilePause(tx: Tx, task: Task): void {
  const { id } = task;
  const pause = pauses.get(tx, id);
  if (!pause) return;

  if (pause.until_at !== null && pause.until_at <= tx.now) return lift(tx, task, null);
  if (pause.until_at !== null) schedule(tx, "task", id, pause.until_at);
  if (listTaskSessions(tx, id).every(({ launch, role }) => launch === null || role === "reviewer"))
    releaseSlot(tx, task);
}

function refuseIfOwners(tx: Tx, task: Task): void {
  if (!pauses.get(tx, task.id)?.is_owners || hasRight(tx, "overrule")) return;
  throw wrongState(`The owner paused ${task.name}, so only the owner can change that.`);
}

/** Says whether it was paused. */
export function resumeIfPaused(tx: Tx, task: Task): boolean {
  if (!pauses.get(tx, task.id)) return false;
  refuseIfOwners(tx, task);
  lift(tx, task, "now");
  return true;
}

const pause = handler(operations.pauseTask, {
  target: taskTarget,
  run(tx, task, input) {
    refuseIfCommitting(task);
    refuseIfOwners(tx, task);
    const busy = findHold(describeTask(tx, task).holds, "moving", "intake", "ask");
    if (busy)
      throw new Refusal(
        busy.kind === "ask" ? "ask_open" : "wrong_state",
        `${task.name} cannot be paused now. ${busy.reason}`,
      );

    const until = {
      "1h": () => tx.now + HOUR_MS,
      "2h": () => tx.now + 2 * HOUR_MS,
      tomorrow: () => tomorrowMorning(tx),
      until_resumed: () => null,
    };
    pauses.put(tx, {
      task: task.id,
      reason: input.reason,
      until_at: until[input.for](),
      is_owners: hasRight(tx, "overrule"),
    });
    for (const session of listTaskSessions(tx, task.id)) {
      if (session.role !== "reviewer") stopLaunch(tx, session, input.now ? "now" : "after_step");
    }
    record(tx, "task_changed", `${task.name}: ${pauseHold(tx, task)?.reason}`, {
      task: task.id,
    });
    tx.touch("task", task.id);
    return taskReply(task);
  },
});

const resume = handler(operations.resumeTask, {
  target: taskTarget,
  run(tx, task) {
    refuseIfEnded(task);
    if (!resumeIfPaused(tx, task))
      throw wrongState(phrase`${task.name} is not paused. \`get_task\` shows what holds it.`);
    return taskReply(task);
  },
});

export const pauseHandlers = [pause, resume];
