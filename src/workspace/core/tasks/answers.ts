import { Refusal } from "../../../contract/refusal.ts";
import { hook, type Tx } from "../../kernel/index.ts";
import type { Ask } from "../asks/index.ts";
import { authorOf, post } from "../conversations/index.ts";
import { endTask } from "./ending.ts";
import { findRevision, recordVerdicts } from "./revisions.ts";
import type { Task, Turn } from "./store.ts";

/** The owner wants an unchanged head judged again, so what was found about it is forgotten. */
export const rejudging = hook<Task>();

export function quoteOf({ reply }: Turn): string {
  return reply.trim() === "" ? "The agent said nothing." : `The agent said:\n${reply}`;
}

/** For the asks that Sluice raises about a task: a reply goes to its agent, and a decline drops it. */
export function replyOrDrop(tx: Tx, task: Task, ask: Ask): void {
  if (ask.answer === "decline") {
    endTask(tx, task, "dropped", ask.text ?? `The owner declined: ${ask.title}`);
  } else if (ask.answer === "reply" && ask.text !== null) {
    if (task.session === null) {
      throw new Refusal(
        "wrong_state",
        `${task.name} has no agent to read a reply. Approve or decline.`,
      );
    }
    post(tx, task.session, { text: ask.text, author: authorOf(tx) });
  }
}

export function judgeAgain(tx: Tx, task: Task): void {
  const revision = findRevision(tx, task);
  if (!revision) return;
  recordVerdicts(tx, revision, []);
  rejudging.run(tx, task);
}
