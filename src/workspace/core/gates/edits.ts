import type { Hold } from "../../../contract/holds.ts";
import { Grant } from "../../../contract/sync.ts";
import { short } from "../../../contract/words.ts";
import { assertFound, listed, paragraphs, type Tx } from "../../kernel/index.ts";
import { type Ask, findAsk, raiseAsk } from "../asks/index.ts";
import { cancelJob, getMachine, isAnswering, runJob } from "../machines/index.ts";
import { subjectOf, type Task, taskOf } from "../tasks/index.ts";
import {
  findRevision,
  replyOrDrop,
  repositoryFor,
  requestCollection,
  worktreeNeeds,
} from "../work/index.ts";
import { caseOf, isPermitted } from "./judge.ts";
import { addEvidence, changeOf, readEvidence } from "./store.ts";
import type { Case } from "./verdict.ts";

/**
 * Names the latest word that let a waiting task merge. A task that never waited needs no look, and
 * a machine that is away cannot give one: edits there are kept under a ref when it is back.
 */
function lookDueAfter(tx: Tx, { task, revision }: Case): string | undefined {
  if (task.machine === null || task.left_at === null || !isAnswering(getMachine(tx, task.machine)))
    return undefined;
  const { was_offered, approvals = [] } = readEvidence(tx, changeOf(revision));
  return was_offered || approvals.length > 0
    ? `${approvals.length} ${task.armed_at} ${task.left_at}`
    : undefined;
}

export function lookHold(tx: Tx, task: Task): Hold | undefined {
  const judged = caseOf(tx, task);
  const after = judged && isPermitted(tx, judged) ? lookDueAfter(tx, judged) : undefined;
  if (!judged || after === undefined) return undefined;
  const { look } = readEvidence(tx, changeOf(judged.revision));
  if (look?.after !== after)
    return { kind: "looking", reason: "A host is looking for edits in its worktree." };
  const isSettled =
    look.edits === null || findAsk(tx, keyOf(task, look.edits.tree))?.answer === "decline";
  return isSettled
    ? undefined
    : { kind: "edits", reason: "Its worktree has edits that its commit lacks." };
}

function keyOf({ id, turn }: Task, tree: string): string {
  return `edits:${id}:${turn?.id}:${tree}`;
}

/** While a task waited, someone may have worked in its worktree, and may think that that merges. */
export function lookForEdits(tx: Tx, judged: Case): void {
  const { task, revision } = judged;
  const after = lookDueAfter(tx, judged);
  if (after === undefined) return cancelJob(tx, subjectOf(task), "look");
  if (readEvidence(tx, changeOf(revision)).look?.after === after) return;
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "look",
    key: after,
    needs: { ...worktreeNeeds(tx, task), grants: Grant.options },
    spec: () => ({
      repository: repositoryFor(tx, task),
      task: task.id,
      left_at: assertFound(task.left_at, "a worktree's head"),
    }),
  });
  if (!result) return;

  const { edits } = result;
  addEvidence(tx, changeOf(revision), { look: { after, edits } });
  if (edits === null) return;
  raiseAsk(tx, {
    key: keyOf(task, edits.tree),
    kind: "edits",
    task: task.id,
    title: `The worktree of ${task.name} has edits that ${short(revision.sha)} lacks`,
    detail: paragraphs(
      `Edited: ${listed(edits.files, 20)}.`,
      "Approve to add them and run the gates again, or reply to hand them to its agent. Decline to merge without them; they are then kept under a ref.",
    ),
  });
}

export function answerEditsAsk(tx: Tx, ask: Ask): void {
  if (ask.answer === "decline") return;
  const task = taskOf(tx, ask);
  const revision = findRevision(tx, task);
  // The edits may be gone by now, and the same commit is then looked at afresh.
  if (revision) addEvidence(tx, changeOf(revision), { look: undefined });
  if (ask.answer === "approve") requestCollection(tx, task);
  else replyOrDrop(tx, task, ask);
}
