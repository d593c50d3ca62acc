import { Flaw } from "../../../contract/jobs/index.ts";
import { table } from "../../../storage/table.ts";
import { clip, paragraphs, type Tx } from "../../kernel/index.ts";
import type { Question } from "../asks/index.ts";
import type { Task } from "../tasks/index.ts";

const CLEARANCES_SENT = 1_000;

/** The owner said that a flaw is none, such as a key in a test fixture. That holds for the project. */
const clearances = table<{ project: string; flaw: string; at: number }, "project" | "flaw">(
  "clearances",
  {
    key: ["project", "flaw"],
    isCached: true,
  },
);

export function listCleared(tx: Tx, project: string): string[] {
  return clearances
    .list(tx, "WHERE project = ? ORDER BY at DESC LIMIT ?", project, CLEARANCES_SENT)
    .map(({ flaw }) => flaw);
}

export function unclearedFlaws(tx: Tx, { project }: Task, flaws: readonly Flaw[]): Flaw[] {
  return flaws.filter(({ id }) => !clearances.get(tx, project, id));
}

export function clearFlaws(tx: Tx, { project }: Task, ids: readonly string[]): void {
  for (const flaw of ids) clearances.put(tx, { project, flaw, at: tx.now });
}

export function describeFlaws(flaws: readonly Flaw[]): string {
  return [...new Set(flaws.map(({ text }) => text))].join("\n");
}

const SHOWN_IN_ASK = 15;

/** Approving it clears only the flaws that it shows. */
export function flawQuestion(task: Task, all: readonly Flaw[], key: string): Question {
  const flaws = all.slice(0, SHOWN_IN_ASK);
  const isPushed = task.head?.sha === task.published;
  return {
    key: `push:${key}`,
    kind: "push",
    task: task.id,
    sha: task.head?.sha,
    subject: flaws.map(({ id }) => id).join(" "),
    title: `${task.name} is held back: ${flaws[0]?.text}`,
    detail: paragraphs(
      describeFlaws(flaws.map((each) => ({ ...each, text: clip(each.text, 300) }))),
      isPushed
        ? "This commit is on its branch already."
        : "This commit has not been pushed. It is in the task's worktree.",
      "Approve if this is as it should be, reply to tell its agent what to do, or decline to drop it.",
    ),
  };
}
