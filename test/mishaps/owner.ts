import { type Output, Refusal, type Task } from "../../src/client/index.ts";
import { addAll } from "./ledger.ts";
import { isOpen, type Scene } from "./scene.ts";
import type { OwnerStep } from "./steps.ts";

type Ask = Output<"list_asks">["asks"][number];

/** What the owner does through Sluice's operations and commands. */
export async function actAsOwner(scene: Scene, step: OwnerStep): Promise<unknown> {
  switch (step.do) {
    case "owner starts":
      return start(scene, step);
    case "owner restarts":
      return scene.sluice.restart(step.part, step.signal);
    case "owner backs up":
      return backUp(scene);
    case "owner restores":
      return restore(scene);
    default:
      return decide(scene, step);
  }
}

/** A story may ask for what the task's state no longer allows. Any other refusal is a fault. */
export function unlessRefused<Value>(reply: Promise<Value>): Promise<Value | undefined> {
  return reply.catch((error) => {
    if (error instanceof Refusal && error.status === 409) return undefined;
    throw error;
  });
}

export function drop({ sluice }: Scene, task: Task) {
  return unlessRefused(sluice.call("drop", { task: task.id, reason: "No longer wanted" }));
}

/** The owner agrees to anything but waiving a gate or a flaw, which would excuse whatever then landed. */
export async function approve(scene: Scene, task: Task, ask: Ask): Promise<void> {
  if (ask.kind === "gate" || ask.kind === "push") return decline(scene, task, ask);
  const input = { ask: ask.id, answer: "approve" } as const;
  if (!(await unlessRefused(scene.sluice.call("answer_ask", input)))) return;
  const name = scene.shortName(task);
  const lines = ask.kind === "edits" ? scene.ledger.linesOf(name, "editor") : [];
  scene.ledger.approvals.push({ task: name, sha: ask.sha, lines });
}

async function decline(scene: Scene, task: Task, ask: Ask): Promise<void> {
  scene.ledger.releaseEdits(scene.shortName(task));
  await unlessRefused(scene.sluice.call("answer_ask", { ask: ask.id, answer: "decline" }));
}

async function start(scene: Scene, step: OwnerStep & { do: "owner starts" }): Promise<void> {
  const needed = step.needs ? await scene.findTask(step.needs) : undefined;
  const input = {
    project: scene.project.id,
    name: scene.fullName(step.task),
    prompt: "Do the work",
    needs: needed ? [needed.id] : [],
  };
  const started = await unlessRefused(scene.sluice.call("start_task", input));
  if (!started) return;
  scene.taskIds.push(started.task.id);
  if (step.merge === "manual") return;
  await scene.sluice.call("arm", { task: started.task.id });
  scene.ledger.armed.add(step.task);
}

async function decide(scene: Scene, step: OwnerStep & { task: string }): Promise<unknown> {
  const { tasks, asks } = await scene.look();
  const task = tasks.find((each) => scene.shortName(each) === step.task);
  if (!task) return undefined;
  if (step.do === "owner drops") return drop(scene, task);
  if (step.do === "owner finishes") return finish(scene, task);
  const ask = asks.find((each) => each.task === task.id);
  return (
    ask && (step.do === "owner approves" ? approve(scene, task, ask) : decline(scene, task, ask))
  );
}

/** Finishing a submitted task approves its commit. Before that, it approves the work as it stands. */
async function finish(scene: Scene, task: Task): Promise<void> {
  const reply = await unlessRefused(scene.sluice.call("done", { session: task.id }));
  if (!reply?.task) return;
  const name = scene.shortName(task);
  if (task.state === "gating" && reply.task.state !== "working") {
    scene.ledger.approvals.push({ task: name, sha: reply.task.head, lines: [] });
  } else {
    scene.ledger.armed.add(name);
  }
}

async function backUp(scene: Scene): Promise<void> {
  const openTasks = (await scene.look()).tasks.filter(isOpen).map(scene.shortName);
  scene.backup = { file: await scene.sluice.backUp(), openTasks };
}

async function restore({ sluice, backup, ledger }: Scene): Promise<void> {
  if (!backup) return;
  await sluice.restore(backup.file);
  addAll(ledger.restored, backup.openTasks);
  ledger.releaseEdits();
}
