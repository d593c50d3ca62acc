import { move } from "../../../contract/operations/tasks.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { launchHolds } from "../../core/conversations/index.ts";
import { holdAtEveryStage, refuseIfEscalated } from "../../core/gates/index.ts";
import { findProfile, type Machine, requireMachine } from "../../core/machines/index.ts";
import {
  refuseIfCommitting,
  type Task,
  taskEnded,
  taskReply,
  taskTarget,
} from "../../core/tasks/index.ts";
import { defineModule, handler, reconciles, type Tx } from "../../kernel/index.ts";
import {
  beginMove,
  findObstacle,
  findTarget,
  moveHold,
  moves,
  profileOf,
  reconcileMove,
} from "./moving.ts";
import { reconcileStranded } from "./stranded.ts";

function refuseUnlessFit(tx: Tx, task: Task, target: Machine): void {
  if (target.state !== "reachable")
    throw new Refusal(
      "machine_unreachable",
      `${target.name} is offline. Start its host, or choose another.`,
    );
  const profile = profileOf(tx, task);
  const wrong = (why: string) =>
    new Refusal("wrong_state", `${task.name} cannot move to ${target.name}: ${why}`);
  if (target.id === task.machine) throw wrong("it is there already.");
  if (!target.grants.includes("work") || target.projects?.includes(task.project) === false)
    throw wrong("it is not linked for this work.");
  if (!findProfile(target, profile)) throw wrong(`it has no agent profile "${profile}".`);
}

const handleMove = handler(move, {
  target: taskTarget,
  run(tx, task, { machine }) {
    refuseIfCommitting(task);
    refuseIfEscalated(tx, task);
    const obstacle = findObstacle(tx, task);
    if (obstacle) throw obstacle;
    const target = requireMachine(tx, machine === "here" ? (task.machines[0] ?? machine) : machine);
    refuseUnlessFit(tx, task, target);
    beginMove(tx, task, target);
    return taskReply(task);
  },
});

export const movesModule = defineModule({
  handlers: [handleMove],
  extensions: [
    reconciles("task", reconcileMove),
    reconciles("everything", (tx) => {
      for (const { task } of moves.list(tx, "")) tx.touch("task", task);
    }),
    reconciles("everything", reconcileStranded),
    reconciles("stranded", reconcileStranded),
    ...holdAtEveryStage(moveHold),
    launchHolds.add((tx, { task, place }) =>
      place.kind === "worktree" ? moveHold(tx, task) : undefined,
    ),
    taskEnded.add((tx, { id }) => {
      if (findTarget(tx, id)) moves.remove(tx, "WHERE task = ?", id);
    }),
  ],
});
