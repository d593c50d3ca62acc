import type { Hold } from "../../../contract/holds.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { findProfile, getMachine } from "../../core/machines/index.ts";
import { modelFor, splitModel } from "../../core/projects/index.ts";
import {
  getSession,
  isIdle,
  listTaskSessions,
  type Session,
  updateSession,
} from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { ownSessionTarget, refuseIfCommitting, taskTarget } from "../../core/work/index.ts";
import { assertFound, handler, invalid, type Tx, wrongState } from "../../kernel/index.ts";
import {
  beginFinalReview,
  describeFinalReview,
  findPendingReview,
  handleSubmitFinalReview,
} from "./final-review.ts";
import { findPending, type Handoff, handoffs, ownAccess, restore } from "./handoff.ts";

export * from "./final-review.ts";
export * from "./handoff.ts";

function describeHandoff({ id, state, source, target, model, report, error }: Handoff) {
  return { id, state, source, target, model, report, error };
}

function handoffReply({ seq }: Handoff) {
  return (tx: Tx) => ({
    handoff: describeHandoff(assertFound(handoffs.get(tx, seq), "the handoff")),
  });
}

/** A started task with nothing else going on in its worktree, and the profile to do this with. */
function requireWorker(tx: Tx, task: Task, model: string | null): Session {
  refuseIfCommitting(task);
  if (task.session === null || task.machine === null || task.state === "queued") {
    throw wrongState(
      phrase`${task.name} has no worktree in use. To change its model, use \`set_task_model\`.`,
    );
  }
  const pending = pendingHold(tx, task.id);
  if (pending) throw wrongState(`${pending.reason} Wait for that to end.`);
  const machine = getMachine(tx, task.machine);
  const { profile } = splitModel(model);
  if (!findProfile(machine, profile))
    throw invalid(
      phrase`Its machine, ${machine.name}, has no agent profile "${profile}". \`list_machines\` shows its profiles.`,
    );
  return getSession(tx, task.session);
}

const start = handler(operations.startHandoff, {
  target: taskTarget,
  run(tx, task, { request_id = null, ...input }) {
    const model = modelFor(input.model, "implement");
    const fingerprint = JSON.stringify([model, input.report, input.source]);
    const earlier = handoffs.find(
      tx,
      "WHERE task = ? AND request ->> 'id' = ?",
      task.id,
      request_id,
    );
    if (earlier && earlier.request.fingerprint !== fingerprint) {
      throw new Refusal(
        "idempotency_conflict",
        phrase`This \`request_id\` was used for a different handoff. Send a new one.`,
      );
    }
    if (earlier) return handoffReply(earlier);

    const source = requireWorker(tx, task, model);
    if (input.source !== undefined && input.source !== source.id) {
      throw new Refusal(
        "stale_revision",
        `${task.name} has a newer session, ${source.id}. Look at that one first.`,
      );
    }
    const request = { id: request_id, fingerprint, wants_report: input.report };
    const blank = { target: null, report: null, error: null, carried: [] };
    tx.touch("task", task.id);
    return handoffReply(
      handoffs.append(tx, {
        ...blank,
        id: tx.newId(),
        task: task.id,
        request,
        state: "stopping",
        source: source.id,
        model,
        changed_at: tx.now,
      }),
    );
  },
});

const cancel = handler(operations.cancelHandoff, {
  target: taskTarget,
  run(tx, task) {
    const handoff = findPending(tx, task.id);
    if (!handoff) throw wrongState(`${task.name} has no handoff under way.`);
    return handoffReply(restore(tx, handoff, "cancelled", "It was called off."));
  },
});

const get = handler(operations.getHandoff, {
  target: taskTarget,
  run(tx, task) {
    const handoff = handoffs.find(tx, "WHERE task = ? ORDER BY seq DESC", task.id);
    return {
      handoff: handoff ? describeHandoff(handoff) : null,
      final_review: describeFinalReview(tx, task),
    };
  },
});

const submitReport = handler(operations.submitSessionHandoff, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, source, { report }) {
    const handoff = findPending(tx, source.task);
    if (handoff?.source !== source.id || handoff.state !== "generating")
      throw wrongState("This handoff has ended. End your turn.");
    handoffs.update(tx, handoff, { report: redact(report) });
    return { next: "The report is in. End your turn." };
  },
});

const startFinalReview = handler(operations.startFinalReview, {
  target: taskTarget,
  run(tx, task, { model }) {
    if (!isIdle(requireWorker(tx, task, modelFor(model, "review")))) {
      throw new Refusal(
        "mid_turn",
        phrase`${task.name} is in a turn. Wait for it to end, or \`stop\` it.`,
      );
    }
    beginFinalReview(tx, task, model);
    tx.touch("task", task.id);
    return { final_review: assertFound(describeFinalReview(tx, task), "the review just begun") };
  },
});

function pendingHold(tx: Tx, task: string | null): Hold | undefined {
  const handoff = findPending(tx, task);
  if (handoff) return { kind: "handoff", reason: `A handoff is under way (${handoff.state}).` };
  return (
    findPendingReview(tx, task) && {
      kind: "final_review",
      reason: "Its final review is under way.",
    }
  );
}

export function handoffHold(tx: Tx, { id }: Task): Hold | undefined {
  return pendingHold(tx, id);
}

/** The worktree never has two writers: a worker waits while any other launch is still in it. */
export function workerHold(tx: Tx, session: Session): Hold | undefined {
  const { id, role, task } = session;
  if (role !== "worker" || task === null) return undefined;
  const handoff = findPending(tx, task);
  const isItsTurn =
    handoff?.target === id || (handoff?.state === "generating" && handoff.report === null);
  const hold = isItsTurn ? undefined : pendingHold(tx, task);
  if (hold || !handoffs.find(tx, "")) return hold;
  const isOccupied = listTaskSessions(tx, task).some(
    (other) => other.role === "worker" && other.launch !== null,
  );
  return isOccupied
    ? { kind: "handoff", reason: "Another session's launch is still ending." }
    : undefined;
}

export function touchWorker(tx: Tx, { task }: Session): void {
  if (task === null || !handoffs.find(tx, "")) return;
  for (const other of listTaskSessions(tx, task))
    if (other.waits_for === "hold") tx.touch("session", other.id);
}

export function callOffHandoff(tx: Tx, task: Task): void {
  const handoff = findPending(tx, task.id);
  if (!handoff) return;
  handoffs.update(tx, handoff, { state: "cancelled", error: "Its task ended." });
  if (handoff.target === null)
    updateSession(tx, handoff.source, {
      access: ownAccess(getSession(tx, handoff.source)),
    });
}

export const handoffHandlers = [
  start,
  cancel,
  get,
  submitReport,
  startFinalReview,
  handleSubmitFinalReview,
];
