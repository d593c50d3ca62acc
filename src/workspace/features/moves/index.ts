import { move } from "../../../contract/operations/tasks.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { refuseIfEscalated } from "../../core/gates/index.ts";
import { findProfile, type Machine, requireMachine } from "../../core/machines/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { refuseIfCommitting, taskReply, taskTarget } from "../../core/work/index.ts";
import { handler, type Tx, wrongState } from "../../kernel/index.ts";
import { beginMove, findObstacle, profileOf } from "./moving.ts";

export * from "./moving.ts";
export * from "./stranded.ts";

function refuseUnlessFit(tx: Tx, task: Task, target: Machine): void {
  if (target.state !== "reachable")
    throw new Refusal(
      "machine_unreachable",
      `${target.name} is offline. Start its host, or choose another.`,
    );
  const profile = profileOf(tx, task);
  const wrong = (why: string) => wrongState(`${task.name} cannot move to ${target.name}: ${why}`);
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

export const moveHandlers = [handleMove];
