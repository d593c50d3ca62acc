import type { Output } from "../../../contract/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { transferAsks } from "../../core/asks/index.ts";
import {
  type Conversation,
  closeConversation,
  describeSetback,
  getConversation,
  type LaunchEnding,
  type Message,
  post,
  reopenConversation,
  SLUICE,
  stopLaunch,
  takePending,
  updateConversation,
} from "../../core/conversations/index.ts";
import { getMachine, isSilent } from "../../core/machines/index.ts";
import { addSuccessor, getTask, type Task, updateTask } from "../../core/tasks/index.ts";
import { fence, paragraphs, record, schedule, type Tx } from "../../kernel/index.ts";

export type Handoff = Output<"start_handoff">["handoff"] & {
  readonly seq: number;
  readonly task: string;
  readonly request: { id: string | null; fingerprint: string; wants_report: boolean };
  /** The source's unread messages, which go to whichever conversation ends up with the task. */
  readonly carried: readonly Pick<Message, "author" | "text">[];
  readonly changed_at: number;
};

export const handoffs = table<Handoff, "seq">("handoffs", {
  key: ["seq"],
  json: ["request", "carried"],
  isCached: true,
});

const CARRY_ON = { author: SLUICE, text: "Carry on with the task." };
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

export function ownAccess({ permission_mode, access }: Conversation): Conversation["access"] {
  return access !== "handoff" ? access : permission_mode === "plan" ? "planner" : "worker";
}

/** Gives the task back to its old conversation, with every message that it had not read. */
export function restore(
  tx: Tx,
  handoff: Handoff,
  state: "failed" | "cancelled" | "interrupted",
  error: string,
): Handoff {
  const task = getTask(tx, handoff.task);
  const source = getConversation(tx, handoff.source);
  const ended = enter(tx, handoff, state, { error, carried: [] });
  const late = handoff.state === "stopping" ? [] : takeUnread(tx, handoff);
  if (handoff.target !== null) {
    closeConversation(tx, handoff.target);
    transferAsks(tx, handoff.target, source.id);
    updateTask(tx, task, { session: source.id });
  }
  stopLaunch(tx, source, "now");
  updateConversation(tx, source.id, { access: ownAccess(source) });
  reopenConversation(tx, source.id, "open");
  const unread = [...handoff.carried, ...late];
  for (const message of unread) post(tx, source.id, message);
  // The successor's launch may have changed the worktree, and no turn of it is left to judge.
  if (unread.length === 0 && task.turn === null) post(tx, source.id, CARRY_ON);
  record(
    tx,
    "task_changed",
    `The handoff of ${task.name} ended ${state}, so its old conversation goes on. ${error}`,
    { task: task.id },
  );
  return ended;
}

/** What people and agents sent during the handoff. Sluice's own messages were about the handoff. */
function takeUnread(tx: Tx, { source, target, carried }: Handoff): Handoff["carried"] {
  const unread = takePending(tx, getConversation(tx, target ?? source));
  return unread.filter(
    ({ author, text }) => author.kind !== "sluice" && !carried.some((each) => each.text === text),
  );
}

function startTarget(tx: Tx, task: Task, handoff: Handoff): void {
  const carried = [...handoff.carried, ...takeUnread(tx, handoff)];
  const { id } = addSuccessor(tx, task, handoff.model ?? undefined);
  const text = paragraphs(
    "You take this task over from another conversation. Its work so far is in this worktree: look there, and carry on.",
    handoff.report !== null && `Its report:\n${fence("handoff report", handoff.report)}`,
  );
  post(tx, id, { text });
  for (const message of carried) post(tx, id, message);
  enter(tx, handoff, "starting", { target: id, carried });
}

export function reconcileHandoff(tx: Tx, id: string): void {
  const handoff = findPending(tx, id);
  if (!handoff) return;
  const task = getTask(tx, id);
  const source = getConversation(tx, handoff.source);

  if (handoff.state === "stopping") {
    if (stopLaunch(tx, source, "now")) return;
    const wasCutShort = source.last_message > source.delivered;
    const carried = [...takePending(tx, source), ...(wasCutShort ? [CARRY_ON] : [])];
    if (!handoff.request.wants_report || source.machine === null)
      return startTarget(tx, task, { ...handoff, carried });
    updateConversation(tx, source.id, { access: "handoff", is_stopped: false, failures: 0 });
    post(tx, source.id, {
      text: "Another conversation takes over this task. Call `submit_session_handoff` with all that it needs to know, and end your turn.",
    });
    enter(tx, handoff, "generating", { carried });
    return;
  }
  if (handoff.state === "generating" && handoff.report !== null && source.launch === null)
    return startTarget(tx, task, handoff);

  // A successor that is running needs no deadline: its launch has its own.
  if (handoff.target !== null && getConversation(tx, handoff.target).launch !== null) return;
  if (task.machine !== null && isSilent(tx, getMachine(tx, task.machine))) return;
  const deadline = handoff.changed_at + STEP_MS;
  if (tx.now < deadline) schedule(tx, "task", id, deadline);
  else restore(tx, handoff, "failed", `It was still ${handoff.state} after 5 minutes.`);
}

export function complete(tx: Tx, conversation: Conversation): void {
  const handoff = findPending(tx, conversation.task);
  if (handoff?.target !== conversation.id) return;
  closeConversation(tx, handoff.source);
  enter(tx, handoff, "completed", { carried: [] });
  record(tx, "task_changed", `${conversation.name} was handed over to ${conversation.model}.`, {
    task: handoff.task,
  });
}

export function afterLaunch(
  tx: Tx,
  { conversation, launch, result: { outcome } }: LaunchEnding,
): void {
  const handoff = findPending(tx, conversation.task);
  const isReport = launch.access === "handoff" && handoff?.report === null;
  if (
    !handoff ||
    (!isReport && handoff.target !== conversation.id) ||
    (outcome === "unresumable" && isReport)
  )
    return;
  if (outcome === "completed" && !isReport) return complete(tx, conversation);

  const why = conversation.setback
    ? describeSetback(conversation)
    : "it never called submit_session_handoff";
  restore(
    tx,
    handoff,
    outcome === "interrupted" ? "interrupted" : "failed",
    `${isReport ? "No report came" : "The new agent did not start"} (${why}).`,
  );
}
