import type { Task } from "../../src/client/index.ts";
import { poll } from "./poll.ts";
import { isOpen, type Scene, type Sight } from "./scene.ts";

const REST_TIMEOUT_MS = 6_000;

/** Holds that tell a person what to do. The others say that Sluice is at work, or trying to be. */
const FOR_A_PERSON = ["stopped", "idle", "escalated", "approval"];

const waitsForTask = ({ kind, reason }: Task["holds"][number]) =>
  kind === "needs" && reason.startsWith("Waiting for");

export function needsPerson({ holds }: Task): boolean {
  return holds.some(
    (hold) => FOR_A_PERSON.includes(hold.kind) || (hold.kind === "needs" && !waitsForTask(hold)),
  );
}

/** Whether the task's next move is an agent's, a person's or another task's. */
function isAtRest({ sluice, repository }: Scene, { asks }: Sight, task: Task): boolean {
  if (!isOpen(task) || sluice.findTurn(task)) return true;
  if (task.is_running) return false;
  const ask = asks.find((each) => each.task === task.id);
  if (!ask) return needsPerson(task) || task.holds.some(waitsForTask);
  // Sluice has yet to notice a push to the branch.
  return (
    ask.kind !== "merge" ||
    repository.git(`for-each-ref refs/heads/${task.branch}`).startsWith(ask.sha)
  );
}

/** Gives a function that waits for Sluice to do all it can. A stuck task is waited for once. */
export function watchForRest(scene: Scene) {
  const stuck = new Set<string>();
  return async () => {
    let busy: Task[] = [];
    async function isAllAtRest() {
      const sight = await scene.look();
      busy = sight.tasks.filter((task) => !stuck.has(task.id) && !isAtRest(scene, sight, task));
      return busy.length === 0;
    }
    await poll(isAllAtRest, { timeoutMs: REST_TIMEOUT_MS });
    for (const { id } of busy) stuck.add(id);
  };
}
