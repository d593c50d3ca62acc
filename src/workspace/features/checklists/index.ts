import * as operations from "../../../contract/operations/index.ts";
import { type Phrase, phrase } from "../../../contract/phrase.ts";
import { withdrawTaskAsks } from "../../core/asks/index.ts";
import { getSession, listMessagesAfter, type Session } from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { ownTaskTarget, refuseIfCommitting, type StartInput } from "../../core/work/index.ts";
import { handler, hasRight, invalid, type Tx, wrongState } from "../../kernel/index.ts";
import { addItem, describeItem, itemHandlers } from "./items.ts";
import { beginGrooming, checklistAsText, setPhase } from "./loop.ts";
import { changeLoop, findLoop, isLooping, type Loop, listItems, nextOpenItem } from "./store.ts";

export * from "./loop.ts";

function describeLoop(loop: Loop) {
  const { is_ready, session_mode, iterations, stopped_by } = loop;
  return { enabled: isLooping(loop), is_ready, session_mode, iterations, stopped_by };
}

function workerOf(tx: Tx, task: Task): Session {
  refuseIfCommitting(task);
  if (task.session === null) throw wrongState(`${task.name} has no agent to loop.`);
  return getSession(tx, task.session);
}

export function requestChecklist(tx: Tx, task: Task, input: StartInput): void {
  for (const title of input.items ?? []) addItem(tx, task, { title });
  for (const title of input.acceptance_criteria ?? [])
    addItem(tx, task, { title, is_acceptance_criterion: true });
  const session_mode = input.auto_loop_session_mode;
  if (input.auto_loop && input.permission_mode === "plan")
    throw invalid(phrase`An auto-loop cannot run in \`plan\` mode, which only reads.`);
  if (input.auto_loop) beginGrooming(tx, task, workerOf(tx, task), session_mode ?? "per_task");
  else if (session_mode) changeLoop(tx, task.id, { session_mode });
}

const list = handler(operations.listItems, {
  target: ownTaskTarget,
  run(tx, task) {
    const loop = findLoop(tx, task.id);
    return {
      items: listItems(tx, task.id).map(describeItem),
      auto_loop: loop ? describeLoop(loop) : null,
    };
  },
});

const markReady = handler(operations.markAutoLoopReady, {
  target: ownTaskTarget,
  run(tx, task) {
    workerOf(tx, task);
    tx.touch("task", task.id);
    return { auto_loop: describeLoop(changeLoop(tx, task.id, { is_ready: true })) };
  },
});

/** The server cannot read the owner's wish, but it knows whether the owner spoke in this turn. */
function refuseUnlessAsked(tx: Tx, worker: Session, enabled: boolean): void {
  if (hasRight(tx, "act_unasked")) return;
  const heard = listMessagesAfter(tx, worker.id, worker.delivered);
  if (heard.some(({ author, item }) => author.kind === "person" && (enabled || item > 1))) return;
  throw wrongState(
    phrase`Auto-loop is switched only in a turn in which the owner asked for it. Use \`ask_owner\`.`,
  );
}

const setAutoLoop = handler(operations.setAutoLoop, {
  target: ownTaskTarget,
  run(tx, task, { enabled }) {
    const worker = workerOf(tx, task);
    const loop = changeLoop(tx, task.id, {});
    refuseUnlessAsked(tx, worker, enabled);
    if (enabled) {
      const wrong = (why: string | Phrase) => wrongState(phrase`Auto-loop cannot start: ${why}`);
      if (worker.access !== "worker") throw wrong(phrase`the task is in \`plan\` mode.`);
      if (!loop.is_ready)
        throw wrong(phrase`grooming has not ended with \`mark_auto_loop_ready\`.`);
      if (!nextOpenItem(listItems(tx, task.id))) throw wrong("the checklist has no open item.");
    }
    withdrawTaskAsks(tx, task.id, ["stalled_loop"]);
    if (enabled && isLooping(loop)) return { auto_loop: describeLoop(loop) };
    return {
      auto_loop: describeLoop(
        enabled
          ? setPhase(tx, task, loop, "running")
          : setPhase(tx, task, loop, "off", "user-action"),
      ),
    };
  },
});

export function checklistContext(tx: Tx, { role, task, access }: Session): string | undefined {
  const all =
    task !== null && (role === "worker" || access === "final_reviewer") ? listItems(tx, task) : [];
  return all.length > 0 ? `The task's checklist:\n${checklistAsText(all)}` : undefined;
}

export const checklistHandlers = [list, ...itemHandlers, markReady, setAutoLoop];
