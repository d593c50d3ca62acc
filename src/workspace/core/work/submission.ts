import type { Hold } from "../../../contract/holds.ts";
import { short } from "../../../contract/words.ts";
import { assertFound, clip, findHold, holdsOn, type Tx, untrusted } from "../../kernel/index.ts";
import { type Ask, findAsk, keyToAskAgain, type Question, raiseAsk } from "../asks/index.ts";
import {
  authorOf,
  awaitedBy,
  describeSetback,
  getSession,
  hasGivenUp,
  hasPending,
  idleHold,
  isIdle,
  post,
  type Session,
} from "../sessions/index.ts";
import { moveTask, type Task, type Turn, updateTask } from "../tasks/index.ts";
import { quoteOf } from "./answers.ts";
import { requestCollection } from "./collecting.ts";
import { endTask } from "./ending.ts";
import { clearFlaws, flawQuestion, unclearedFlaws } from "./flaws.ts";
import { handOver, tellOfIgnored } from "./held-pushes.ts";
import { advancePublishing } from "./publishing.ts";
import { repositoryFor } from "./repository.ts";
import { findRevision } from "./revisions.ts";

/** What a worker's turn left pending. While there is any, nothing is submitted. */
export const submitHolds = holdsOn<Task>();

const MAX_COMMIT_REFUSALS = 3;

export function pendingHolds(tx: Tx, task: Task): Hold[] {
  const awaited = task.session === null ? [] : awaitedBy.of(tx, getSession(tx, task.session));
  return [...awaited, ...submitHolds.of(tx, task)];
}

/** Decides what follows a worker's turn. */
export function submitOrAsk(tx: Tx, task: Task): void {
  if (task.session !== null) {
    const session = getSession(tx, task.session);
    if (session.launch === null && hasGivenUp(session) && submitHolds.of(tx, task).length === 0) {
      endTask(
        tx,
        task,
        "failed",
        `Its agent's turns kept ending badly (${describeSetback(session)}). Its work is kept.`,
      );
      return;
    }
    askAboutIdleTurns(tx, task, session);
    if (!isIdle(session) || session.is_stopped) return;
  }
  const { turn } = task;
  if (turn === null || turn.needs_collecting || task.publishing !== null) return;
  if (turn.is_last && !turn.has_changes && !turn.uncommitted) {
    endTask(tx, task, "done", "It was finished by hand, with nothing to merge.");
    return;
  }
  if (pendingHolds(tx, task).length > 0) return;
  if (turn.held) return handOver(tx, task, turn, turn.held);
  if (tellOfUncommitted(tx, task, turn) || tellOfIgnored(tx, task, turn)) return;

  const question = questionAbout(tx, task, turn);
  if (question) raiseAsk(tx, { key: keyToAskAgain(tx, turnKey(turn)), ...question, task: task.id });
  else submit(tx, task);
}

/** Only the owner's word starts such an agent again, so the owner must hear of it. */
function askAboutIdleTurns(tx: Tx, task: Task, worker: Session): void {
  if (worker.launch !== null || worker.is_stopped || !idleHold(worker)) return;
  const isToBeWoken = findHold(awaitedBy.of(tx, worker), "wakeup") !== undefined;
  if (!hasPending(worker) && !isToBeWoken) return;
  raiseAsk(tx, {
    key: keyToAskAgain(tx, `idle:${worker.id}:${worker.delivered}`),
    kind: "idle",
    task: task.id,
    title: `${task.name} has had ${worker.idle_turns} turns with no progress`,
    detail: "Reply to tell its agent what to do, approve to let it go on, or decline to drop it.",
  });
}

const UNCOMMITTED = {
  hook: "A commit hook refused your changes",
  conflict: "Your worktree has unresolved conflicts",
  repository: "Not all of your work can be committed",
};

function tellOfUncommitted(tx: Tx, task: Task, { uncommitted, is_last }: Turn): boolean {
  if (
    !uncommitted ||
    uncommitted.cause === "git" ||
    is_last ||
    task.commit_refusals >= MAX_COMMIT_REFUSALS
  )
    return false;
  const text = `${UNCOMMITTED[uncommitted.cause]}. Mend that, and commit.\n${untrusted("git commit", uncommitted.output)}`;
  post(tx, assertFound(task.session, "a worker"), { text });
  return true;
}

export function blockedLine({ reply }: Turn): string | undefined {
  return /^[ \t>*_-]{0,8}BLOCKED:[*_ \t]*(.*)$/m.exec(reply)?.[1];
}

function turnKey(turn: Turn): string {
  return `turn:${turn.id}`;
}

function questionAbout(
  tx: Tx,
  task: Task,
  turn: Turn,
): (Omit<Question, "key"> & Partial<Question>) | undefined {
  const quote = quoteOf(turn);
  if (turn.uncommitted) {
    const next = turn.uncommitted.ids
      ? "Approve to commit the rest without this, or reply to tell its agent what to do."
      : "Mend the cause, then approve to go on.";
    const detail = `Its worktree is kept. ${next}\n\n${clip(turn.uncommitted.output, 2_000)}`;
    return {
      kind: "uncommitted",
      title: `The work of ${task.name} could not be committed`,
      detail,
    };
  }
  const blocked = blockedLine(turn);
  if (blocked !== undefined) {
    const detail = `Reply to unblock it, approve to let it go on as it sees fit, or decline to drop it.\n\n${quote}`;
    return { kind: "blocked", title: `${task.name} is blocked: ${blocked}`, detail };
  }
  if (turn.was_reset) {
    const detail =
      "Its earlier work stays under a ref on its machine. Reply to have its agent start again from the branch, approve to end it as done, or decline to drop it.";
    return {
      kind: "no_change",
      title: `Someone reset the branch of ${task.name}, so it has nothing to merge`,
      detail,
    };
  }
  if (!turn.has_changes) {
    const detail = `Reply to go on with the work, approve to end it as done, or decline to drop it.\n\n${quote}`;
    return { kind: "no_change", title: `${task.name} ended with no change`, detail };
  }
  const revision = findRevision(tx, task, task.head?.sha);
  const failed = revision?.verdicts.filter(({ verdict }) => verdict === "fail") ?? [];
  if (failed.length === 0) return undefined;

  const flaws = unclearedFlaws(tx, task, revision?.facts.flaws ?? []);
  if (flaws.length > 0) return flawQuestion(task, flaws, `${turn.id}:${flaws[0]?.id}`);
  const failures = failed.map(({ gate, reason }) => `${gate}: ${reason}`).join("\n");
  const wasRerun = findAsk(tx, turnKey(turn))?.state === "answered";
  return {
    kind: wasRerun ? "unchanged_again" : "unchanged",
    sha: task.head?.sha,
    title: wasRerun
      ? `The commit ${short(task.head?.sha ?? "")} of ${task.name} still fails its gates`
      : `${task.name} left a failing commit unchanged`,
    detail: `${failures}\n\nReply to go on with the work, approve to run the gates again, or decline to drop it.\n\n${quote}`,
  };
}

function submit(tx: Tx, task: Task): void {
  const head = assertFound(task.head, "the head of a turn with changes");
  const needsPull = task.pull === null && repositoryFor(tx, task).forge !== null;
  const isPublished = head.sha === task.published && !needsPull;
  if (isPublished) moveTask(tx, task, "gating");
  else advancePublishing(tx, updateTask(tx, task, { publishing: head }));
}

/** A message for its agent takes a submitted task back to work. */
export function reopenIfSpokenTo(tx: Tx, task: Task): void {
  if (task.is_committing || task.refresh !== null || task.session === null) return;
  if (hasPending(getSession(tx, task.session))) moveTask(tx, task, "working");
}

export function endUnchanged(tx: Tx, task: Task, { text }: Ask): void {
  endTask(tx, task, "done", text ?? "There was nothing to change.");
}

export function letGoOn(tx: Tx, { session }: Task, { text }: Ask): void {
  if (session !== null)
    post(tx, session, { text: text ?? "Go on as you see fit.", author: authorOf(tx) });
}

/** What git or Sluice objected to needs no agent, once the owner has mended or allowed it. */
export function commitAgain(tx: Tx, task: Task, ask: Ask): void {
  const { uncommitted, reply } = task.turn ?? {};
  if (uncommitted?.cause !== "git" && !uncommitted?.ids) return letGoOn(tx, task, ask);
  clearFlaws(tx, task, uncommitted.ids ?? []);
  requestCollection(tx, task, { reply });
}
