import { createRandom } from "../simulation/random.ts";
import { SHARED_FILE } from "./scene.ts";
import type { Step } from "./steps.ts";

const TASKS = ["a", "b", "c", "d"];
const EPISODES = 11;

/** What leaves a story of everyday work when it is taken out. */
const MISHAPS: Step["do"][] = [
  "agent squashes onto the base",
  "agent adds all and ends its turn",
  "person amends",
  "person amends a file out",
  "person rewinds",
  "person cuts out an older commit",
  "person pushes to the branch",
  "person resets the branch",
  "person edits the worktree",
  "owner restores",
];

export const isHarmless = (step: Step) => !MISHAPS.includes(step.do);

/** The seed fixes the steps. How far Sluice has got when a hurried one comes varies. */
export function inventStory(seed: number): Step[] {
  const random = createRandom(seed);
  const started: string[] = [];
  /** The tasks that are likely still open, so that few steps are wasted on ended ones. */
  const open = new Map<string, "auto" | "manual">();
  let hasBackup = false;

  const weighted = <Value>(choices: [number, Value][]): Value =>
    random.pick(choices.flatMap(([weight, value]) => Array(weight).fill(value)));
  const fileOf = (author: string) => (random.chance(0.35) ? SHARED_FILE : `${author}.txt`);

  function start(): Step[] {
    const task = TASKS[started.length];
    if (task === undefined) return changeBase();
    const merge = random.chance(0.6) ? "manual" : "auto";
    const needs = started.length > 0 && random.chance(0.2) && { needs: random.pick(started) };
    started.push(task);
    open.set(task, merge);
    return [{ do: "owner starts", task, merge, ...needs }, ...turn(task)];
  }

  function work(task: string): Step {
    const file = fileOf(task);
    return weighted<Step>([
      [6, { do: "agent commits", task, file }],
      [3, { do: "agent leaves uncommitted", task, file }],
      [2, { do: "agent amends", task, file }],
      [1, { do: "agent renames", task, file }],
      [1, { do: "agent stashes", task }],
      [1, { do: "agent makes a side branch", task }],
      [1, { do: "agent uncommits", task }],
      [1, { do: "agent discards its commit", task }],
      [2, { do: "agent squashes onto the base", task }],
      [1, { do: "agent breaks the check", task }],
      [1, { do: "agent mends", task }],
    ]);
  }

  function turn(task: string): Step[] {
    const steps = Array.from({ length: 1 + random.below(3) }, () => work(task));
    const isHeldOpen = random.chance(0.25);
    if (isHeldOpen) return steps;
    if (open.get(task) === "auto") open.delete(task);
    return [...steps, { do: "agent ends its turn", task }];
  }

  function changeBase(): Step[] {
    const file = fileOf(`person-${random.below(3)}`);
    return weighted<Step[]>([
      [6, [{ do: "person commits", file }]],
      [1, [{ do: "person amends", file }]],
      [1, [{ do: "person renames", file }]],
      [2, [{ do: "person amends a file out" }]],
      [2, [{ do: "person rewinds" }]],
      [1, [{ do: "person cuts out an older commit" }]],
    ]);
  }

  function meddle(task: string): Step[] {
    const file = fileOf(`person-for-${task}`);
    const end: Step = { do: "agent ends its turn", task };
    return weighted<Step[]>([
      [2, [{ do: "person pushes to the branch", task, file }]],
      [2, [end, work(task), { do: "person pushes to the branch", task, file }]],
      [3, [end, { do: "person edits the worktree", task, file }]],
      [1, [end, { do: "person resets the branch", task }]],
    ]);
  }

  /** The base moves under a task, which chance alone would seldom arrange. */
  function overtake(task: string): Step[] {
    const end: Step = { do: "agent ends its turn", task };
    const conflict: Step[] = [
      { do: "agent commits", task, file: SHARED_FILE },
      { do: "person commits", file: SHARED_FILE },
      end,
    ];
    return random.pick([
      [...conflict, work(task), end],
      [...conflict, { do: "agent adds all and ends its turn", task }],
      [end, ...changeBase(), { do: "agent squashes onto the base", task }, end],
    ]);
  }

  function decide(task: string): Step[] {
    open.delete(task);
    return weighted<Step[]>([
      [6, [{ do: "owner approves", task }]],
      [2, [{ do: "owner finishes", task }]],
      [1, [{ do: "owner declines", task }]],
      [1, [{ do: "owner drops", task }]],
    ]);
  }

  function operate(): Step[] {
    if (random.chance(0.5)) {
      const [part, signal] = [random.pick(["server", "host"]), random.pick(["SIGTERM", "SIGKILL"])];
      return [{ do: "owner restarts", part, signal }];
    }
    hasBackup = !hasBackup;
    return [{ do: hasBackup ? "owner backs up" : "owner restores" }];
  }

  function episode(): Step[] {
    if (open.size === 0) return start();
    const task = random.pick([...open.keys()]);
    const play = weighted<(task: string) => Step[]>([
      [3, start],
      [3, turn],
      [4, changeBase],
      [3, meddle],
      [2, overtake],
      [2, decide],
      [2, operate],
    ]);
    return play(task);
  }

  // The base starts with some history, so that there is something to take back.
  const opening: Step[] = [{ do: "person commits", file: fileOf("person") }];
  const steps = [...opening, ...Array.from({ length: EPISODES }, episode).flat()];
  if (hasBackup) steps.push({ do: "owner restores" });
  return steps.map((step) => (random.chance(0.15) ? { ...step, hurry: true } : step));
}
