import type { Packet } from "../../../contract/jobs/index.ts";
import { TESTING_POLICY } from "../../../packets/template.ts";
import type { Session } from "../../core/sessions/index.ts";
import { getTask } from "../../core/tasks/index.ts";
import { paragraphs, type Tx } from "../../kernel/index.ts";
import { findRun } from "./store.ts";

export function assignmentOf({ id, name, folder, context }: Packet): string {
  return paragraphs(
    `Carry out the packet ${id}, ${JSON.stringify(name)}.`,
    `Packet folder: ${folder}`,
    `Read its PROMPT.md and STATUS.md${context ? `, and ${context}` : ""}. Then work from the first step that is not complete.`,
  );
}

export function isReviewed(
  { review_level, steps }: Packet,
  step: number,
  type: "plan" | "code",
): boolean {
  const isInner = step !== 0 && step !== steps.at(-1);
  return isInner && review_level >= (type === "plan" ? 1 : 2);
}

export function packetBrief(tx: Tx, session: Session): string | undefined {
  if (session.access !== "worker" || session.task === null) return undefined;
  const packet = findRun(tx, getTask(tx, session.task))?.packet;
  if (!packet) return undefined;

  const moments =
    packet.review_level === 1 ? "`plan` before it" : "`plan` before it and `code` after its commit";
  const rules = [
    "STATUS.md is your only memory: your next turn may start with none of this one. Tick each box as you finish it, and write down what you learn.",
    "Commit after each step, and set its `**Status:**` to ✅ Complete. Never remove a row from a table of STATUS.md.",
    TESTING_POLICY,
    packet.review_level > 0 &&
      `For every step but step 0 and the last, call \`review_step\` with ${moments}. Write the plan into STATUS.md first.`,
    `When every step is complete, create and commit ${packet.folder}/.DONE. Nothing else counts as finished. Leave the folder where it is.`,
  ];
  return `## This task is a packet\n${rules.flatMap((rule) => (rule ? `- ${rule}` : [])).join("\n")}`;
}
