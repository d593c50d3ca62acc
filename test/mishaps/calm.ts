import { existsSync } from "node:fs";
import type { Task } from "../../src/client/index.ts";
import { actAsAgent } from "./agent.ts";
import { approve, drop } from "./owner.ts";
import { poll } from "./poll.ts";
import { needsPerson } from "./rest.ts";
import { isOpen, type Scene, type Sight } from "./scene.ts";
import type { Violation } from "./violation.ts";

const STALL_MS = 15_000;
const TIDY_TIMEOUT_MS = 5_000;
const MAX_MOVES = 60;
/** After so many answers and turns the owner gives a task up, as a real one would. */
const PATIENCE = 8;

/**
 * The mishaps are over: agents do their best, and the owner answers whatever is asked. Every task
 * must then end. One that neither moves nor names something for a person to do is stuck.
 */
export async function calmDown(scene: Scene, stallMs = STALL_MS): Promise<Violation[]> {
  const attention = new Map<string, number>();
  for (let move = 0; move < MAX_MOVES; move += 1) {
    const next = await poll(async () => findMove(scene, await scene.look()), {
      timeoutMs: stallMs,
    });
    if (!next) break;
    if (next === "all ended") return awaitTidying(scene).then(() => []);

    const spent = attention.get(next.task.id) ?? 0;
    attention.set(next.task.id, spent + 1);
    await (spent < PATIENCE || !isOpen(next.task) ? next.make() : drop(scene, next.task));
  }
  return (await scene.look()).tasks.filter(isOpen).map((task) => ({
    rule: "stuck",
    detail: `${scene.shortName(task)} stays ${task.state}, with the holds ${JSON.stringify(task.holds)}`,
  }));
}

function findMove(scene: Scene, { tasks, asks }: Sight) {
  const open = tasks.filter(isOpen);
  if (open.length === 0) return "all ended";

  const working = open.find(scene.sluice.findTurn);
  if (working) return { task: working, make: () => workWell(scene, working) };
  for (const task of tasks) {
    const ask = asks.find((each) => each.task === task.id);
    if (ask) return { task, make: () => approve(scene, task, ask) };
  }
  const held = open.find(needsPerson);
  return held && { task: held, make: () => drop(scene, held) };
}

/** Each turn adds a line, so that a task which runs again after it has merged leaves a trace. */
async function workWell(scene: Scene, working: Task): Promise<void> {
  const task = scene.shortName(working);
  await actAsAgent(scene, { do: "agent mends", task });
  await actAsAgent(scene, { do: "agent commits", task, file: `${task}-last.txt` });
  await actAsAgent(scene, { do: "agent ends its turn", task });
}

/** Work is lost when its worktree goes, so that has to be over before anything is counted. */
async function awaitTidying(scene: Scene): Promise<void> {
  const isTidy = (task: Task) =>
    task.state === "failed" || task.holds.length > 0 || !existsSync(scene.sluice.worktree(task));
  await poll(async () => (await scene.look()).tasks.every(isTidy), { timeoutMs: TIDY_TIMEOUT_MS });
}
