import type { Output } from "../../../contract/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import type { TranscriptItem } from "../../../contract/transcript.ts";
import { table } from "../../../storage/table.ts";
import { getMachine, isSilent } from "../../core/machines/index.ts";
import {
  closeSession,
  describeSetback,
  getSession,
  type LaunchEnding,
  type Message,
  post,
  reopenSession,
  type Session,
  SLUICE,
  stopLaunch,
  takePending,
  updateSession,
} from "../../core/sessions/index.ts";
import { getTask, type Task } from "../../core/tasks/index.ts";
import { addSuccessor, switchWorker } from "../../core/work/index.ts";
import { paragraphs, record, schedule, type Tx, untrusted } from "../../kernel/index.ts";

export type Handoff = Output<"start_handoff">["handoff"] & {
  readonly seq: number;
  readonly task: string;
  readonly request: { id: string | null; fingerprint: string; wants_report: boolean };
  /** The source's unread messages, which go to whichever session ends up with the task. */
  readonly carried: readonly Pick<Message, "author" | "text">[];
  readonly changed_at: number;
};

export const handoffs = table<Handoff, "seq">("handoffs", {
  key: ["seq"],
  json: ["request", "carried"],
  isCached: true,
});

const CARRY_ON = { author: SLUICE, text: "Carry on with the task." };
const SIGNS_OF_WORK: readonly TranscriptItem["kind"][] = ["assistant", "tool", "output"];
const STEP_MS = 5 * MINUTE_MS;

const PENDING = "WHERE state IN ('stopping', 'generating', 'starting')";

export function findPending(tx: Tx, task: string | null): Handoff | undefined {
  return handoffs.list(tx, PENDING).find((each) => each.task === task);
}

/** A step that its machine slept through gets its time again. */
export function restartSteps(tx: Tx, { machine }: { machine: string }): void {
  for (const handoff of handoffs.list(tx, PENDING)) {
    if (getTask(tx, handoff.task).machine === machine) enter(tx, handoff, handoff.state);
  }
}

function enter(
  tx: Tx,
  handoff: Handoff,
  state: Handoff["state"],
  changes: Partial<Handoff> = {},
): Handoff {
  tx.touch("task", handoff.task);
  return handoffs.update(tx, handoff, { ...changes, state, changed_at: tx.now });
}

export function ownAccess({ permission_mode, access }: Session): Session["access"] {
  return access !== "handoff" ? access : permission_mode === "plan" ? "planner" : "worker";
}

/** Gives the task back to its old session, with every message that it had not read. */
export function restore(
  tx: Tx,
  handoff: Handoff,
  state: "failed" | "cancelled" | "interrupted",
  error: string,
): Handoff {
  const task = getTask(tx, handoff.task);
  const source = getSession(tx, handoff.source);
  const ended = enter(tx, handoff, state, { error, carried: [] });
  const late = handoff.state === "stopping" ? [] : takeUnread(tx, handoff);
  if (handoff.target !== null) {
    closeSession(tx, handoff.target);
    switchWorker(tx, task, source.id);
  }
  stopLaunch(tx, source, "now");
  updateSession(tx, source.id, { access: ownAccess(source) });
  reopenSession(tx, source.id, "open");
  const unread = [...handoff.carried, ...late];
  for (const message of unread) post(tx, source.id, message);
  // The successor's launch may have changed the worktree, and no turn of it is left to judge.
  if (unread.length === 0 && task.turn === null) post(tx, source.id, CARRY_ON);
  record(
    tx,
    "task_changed",
    `The handoff of ${task.name} ended ${state}, so it stays with its old session. ${error}`,
    { task: task.id },
  );
  return ended;
}

/** What people and agents sent during the handoff. Sluice's own messages were about the handoff. */
function takeUnread(tx: Tx, { source, target, carried }: Handoff): Handoff["carried"] {
  const unread = takePending(tx, getSession(tx, target ?? source));
  return unread.filter(
    ({ author, text }) => author.kind !== "sluice" && !carried.some((each) => each.text === text),
  );
}

function startTarget(tx: Tx, task: Task, handoff: Handoff): void {
  const carried = [...handoff.carried, ...takeUnread(tx, handoff)];
  const { id } = addSuccessor(tx, task, handoff.model ?? undefined);
  const text = paragraphs(
    "You take this task over from another session. Its work so far is in this worktree: look there, and carry on.",
    handoff.report !== null && `Its report:\n${untrusted("handoff report", handoff.report)}`,
  );
  post(tx, id, { text });
  for (const message of carried) post(tx, id, message);
  enter(tx, handoff, "starting", { target: id, carried });
}

export function reconcileHandoff(tx: Tx, task: Task): void {
  const handoff = findPending(tx, task.id);
  if (!handoff) return;
  const source = getSession(tx, handoff.source);

  if (handoff.state === "stopping") {
    if (stopLaunch(tx, source, "now")) return;
    const wasCutShort = source.last_message > source.delivered;
    const carried = [...takePending(tx, source), ...(wasCutShort ? [CARRY_ON] : [])];
    if (!handoff.request.wants_report || source.machine === null)
      return startTarget(tx, task, { ...handoff, carried });
    updateSession(tx, source.id, { access: "handoff", is_stopped: false, failures: 0 });
    post(tx, source.id, {
      text: "Another session takes over this task. Call `submit_session_handoff` with all that it needs to know, and end your turn.",
    });
    enter(tx, handoff, "generating", { carried });
    return;
  }
  if (handoff.state === "generating" && handoff.report !== null && source.launch === null)
    return startTarget(tx, task, handoff);

  // A successor that is running needs no deadline: its launch has its own.
  if (handoff.target !== null && getSession(tx, handoff.target).launch !== null) return;
  if (task.machine !== null && isSilent(tx, getMachine(tx, task.machine))) return;
  const deadline = handoff.changed_at + STEP_MS;
  if (tx.now < deadline) schedule(tx, "task", task.id, deadline);
  else restore(tx, handoff, "failed", `It was still ${handoff.state} after 5 minutes.`);
}

function complete(tx: Tx, session: Session): void {
  const handoff = findPending(tx, session.task);
  if (handoff?.target !== session.id) return;
  closeSession(tx, handoff.source);
  enter(tx, handoff, "completed", { carried: [] });
  record(tx, "task_changed", `${session.name} was handed over to ${session.model}.`, {
    task: handoff.task,
  });
}

export function noteHandoffTurn(
  tx: Tx,
  { session, launch, result: { outcome } }: LaunchEnding,
): void {
  const handoff = findPending(tx, session.task);
  const isReport = launch.access === "handoff" && handoff?.report === null;
  if (
    !handoff ||
    (!isReport && handoff.target !== session.id) ||
    (outcome === "unresumable" && isReport)
  )
    return;
  // Whoever stops or pauses the successor has not asked for the old agent back.
  if ((outcome === "completed" || outcome === "stopped") && !isReport) return complete(tx, session);

  const why = session.setback ? describeSetback(session) : "it ended without writing one";
  restore(
    tx,
    handoff,
    outcome === "interrupted" ? "interrupted" : "failed",
    `${isReport ? "No report came" : "The new agent did not start"} (${why}).`,
  );
}

/** The new agent has taken over once it says or does anything. */
export function noteTakeover(tx: Tx, session: Session, items: readonly TranscriptItem[]): void {
  if (items.some(({ kind, is_error }) => SIGNS_OF_WORK.includes(kind) && !is_error))
    complete(tx, session);
}

/** A stop must hold, so no handoff is left under way that could start either agent after it. */
export function settleHandoff(tx: Tx, worker: Session): void {
  const handoff = findPending(tx, worker.task);
  if (handoff?.target === worker.id) complete(tx, worker);
  else if (handoff?.source === worker.id)
    restore(tx, handoff, "cancelled", "The task was stopped.");
}
