import * as operations from "../../../contract/operations/checklists.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import {
  briefSections,
  type Conversation,
  getConversation,
  isIdle,
  itemsAppended,
  launchEnded,
  launchHolds,
  listTaskConversations,
  updateConversation,
} from "../../core/conversations/index.ts";
import { landHolds } from "../../core/gates/index.ts";
import { findProfile, getMachine, machineWoke } from "../../core/machines/index.ts";
import { modelFor, splitModel } from "../../core/projects/index.ts";
import {
  invalid,
  ownSessionTarget,
  refuseIfCommitting,
  submitHolds,
  type Task,
  taskEnded,
  taskTarget,
} from "../../core/tasks/index.ts";
import {
  assertFound,
  defineModule,
  type Hold,
  handler,
  reconciles,
  type Tx,
} from "../../kernel/index.ts";
import {
  beginFinalReview,
  describeFinalReview,
  finalReviewerBrief,
  findPendingReview,
  handleSubmitFinalReview,
  reconcileFinalReview,
} from "./final-review.ts";
import {
  afterLaunch,
  complete,
  findPending,
  type Handoff,
  handoffs,
  ownAccess,
  reconcileHandoff,
  restartSteps,
  restore,
} from "./handoff.ts";

function describeHandoff({ id, state, source, target, model, report, error }: Handoff) {
  return { id, state, source, target, model, report, error };
}

function handoffReply({ seq }: Handoff) {
  return (tx: Tx) => ({
    handoff: describeHandoff(assertFound(handoffs.get(tx, seq), "the handoff")),
  });
}

/** A started task with nothing else going on in its worktree, and the profile to do this with. */
function requireWorker(tx: Tx, task: Task, model: string | null): Conversation {
  refuseIfCommitting(task);
  if (task.session === null || task.machine === null || task.state === "queued") {
    throw new Refusal(
      "wrong_state",
      `${task.name} has no worktree in use. To change its model, use \`set_task_model\`.`,
    );
  }
  const pending = pendingHold(tx, task.id);
  if (pending) throw new Refusal("wrong_state", `${pending.reason} Wait for that to end.`);
  const machine = getMachine(tx, task.machine);
  const { profile } = splitModel(model);
  if (!findProfile(machine, profile))
    throw invalid(
      `Its machine, ${machine.name}, has no agent profile "${profile}". \`list_machines\` shows its profiles.`,
    );
  return getConversation(tx, task.session);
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
        "This `request_id` was used for a different handoff. Send a new one.",
      );
    }
    if (earlier) return handoffReply(earlier);

    const source = requireWorker(tx, task, model);
    if (input.source !== undefined && input.source !== source.id) {
      throw new Refusal(
        "stale_revision",
        `${task.name} has a newer conversation, ${source.id}. Look at that one first.`,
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
    if (!handoff) throw new Refusal("wrong_state", `${task.name} has no handoff under way.`);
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
      throw new Refusal("wrong_state", "This handoff has ended. End your turn.");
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
        `${task.name} is in a turn. Wait for it to end, or \`stop\` it.`,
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

/** The worktree never has two writers: a worker waits while any other launch is still in it. */
function workerHold(tx: Tx, conversation: Conversation): Hold | undefined {
  const { id, role, task } = conversation;
  if (role !== "worker" || task === null) return undefined;
  const handoff = findPending(tx, task);
  const isItsTurn =
    handoff?.target === id || (handoff?.state === "generating" && handoff.report === null);
  const hold = isItsTurn ? undefined : pendingHold(tx, task);
  if (hold || !handoffs.find(tx, "")) return hold;
  const isOccupied = listTaskConversations(tx, task).some(
    (other) => other.role === "worker" && other.launch !== null,
  );
  return isOccupied
    ? { kind: "handoff", reason: "Another conversation's launch is still ending." }
    : undefined;
}

function touchWorker(tx: Tx, { task }: Conversation): void {
  if (task === null || !handoffs.find(tx, "")) return;
  for (const other of listTaskConversations(tx, task))
    if (other.waits_for === "hold") tx.touch("conversation", other.id);
}

function callOff(tx: Tx, task: Task): void {
  const handoff = findPending(tx, task.id);
  if (!handoff) return;
  handoffs.update(tx, handoff, { state: "cancelled", error: "Its task ended." });
  if (handoff.target === null)
    updateConversation(tx, handoff.source, {
      access: ownAccess(getConversation(tx, handoff.source)),
    });
}

export const handoffsModule = defineModule({
  handlers: [start, cancel, get, submitReport, startFinalReview, handleSubmitFinalReview],
  extensions: [
    reconciles("task", reconcileHandoff),
    reconciles("task", reconcileFinalReview),
    launchHolds.add(workerHold),
    submitHolds.add((tx, { id }) => pendingHold(tx, id)),
    landHolds.add((tx, { id }) => pendingHold(tx, id)),
    launchEnded.add(afterLaunch),
    launchEnded.add((tx, { conversation }) => touchWorker(tx, conversation)),
    taskEnded.add(callOff),
    machineWoke.add(restartSteps),
    briefSections.add(finalReviewerBrief),
    // The new agent has taken over once it says or does anything.
    itemsAppended.add((tx, { conversation, items }) => {
      if (
        items.some(({ kind, is_error }) => (kind === "assistant" || kind === "tool") && !is_error)
      )
        complete(tx, conversation);
    }),
  ],
});
