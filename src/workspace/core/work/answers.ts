import { type Tx, wrongState } from "../../kernel/index.ts";
import type { Ask } from "../asks/index.ts";
import { authorOf, post } from "../sessions/index.ts";
import { type Task, type Turn, taskOf } from "../tasks/index.ts";
import { endTask } from "./ending.ts";

export function quoteOf({ reply }: Turn): string {
  return reply.trim() === "" ? "The agent said nothing." : `The agent said:\n${reply}`;
}

/** For the asks that Sluice raises about a task: a reply goes to its agent, and a decline drops it. */
export function replyOrDrop(tx: Tx, task: Task, ask: Ask): void {
  if (ask.answer === "decline") {
    endTask(tx, task, "dropped", ask.text ?? `The owner declined: ${ask.title}`);
  } else if (ask.answer === "reply" && ask.text !== null) {
    if (task.session === null) {
      throw wrongState(`${task.name} has no agent to read a reply. Approve or decline.`);
    }
    post(tx, task.session, { text: ask.text, author: authorOf(tx) });
  }
}

export function onApproval(approve: (tx: Tx, task: Task, ask: Ask) => void) {
  return (tx: Tx, ask: Ask): void =>
    (ask.answer === "approve" ? approve : replyOrDrop)(tx, taskOf(tx, ask), ask);
}
