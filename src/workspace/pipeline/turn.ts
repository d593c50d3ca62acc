import { withdrawPermissionAsks } from "../core/asks/index.ts";
import {
  type Conversation,
  conversations,
  endLaunch,
  findConversation,
  getConversation,
  hasPending,
  holdsBeforePlacement,
  type LaunchEnding,
  launchNeeds,
  noteWait,
  ownerOf,
  startLaunch,
  steer,
} from "../core/conversations/index.ts";
import { reviewerBrief } from "../core/gates/index.ts";
import {
  findJob,
  hasFreeSlot,
  launchResult,
  placeLaunch,
  takeResult,
} from "../core/machines/index.ts";
import { auditIfNeedIsMissing } from "../core/remote/index.ts";
import { taskOf } from "../core/tasks/index.ts";
import {
  arrivedOn,
  chatBrief,
  noteLaunchEnd,
  noteLaunchStart,
  workerBrief,
  workerContext,
  worktreePlace,
} from "../core/work/index.ts";
import { notePacketTurn, packetBrief, packetTerms } from "../features/batches/index.ts";
import { checklistContext, loopRules } from "../features/checklists/index.ts";
import { notePricing, reviewUnpriced } from "../features/controls/index.ts";
import { finalReviewerBrief, noteHandoffTurn, touchWorker } from "../features/handoffs/index.ts";
import { leadBrief, reconcileFreshStart } from "../features/leads/index.ts";
import { chargeInjected, memorySection } from "../features/memory/index.ts";
import { planContext, plannerBrief } from "../features/plans/index.ts";
import { interruptBars } from "../features/progress/index.ts";
import { noteLimits, scheduleBackoff } from "../features/quota/index.ts";
import { keepReport, recipesInDigest, reconcileRun } from "../features/recipes/index.ts";
import { reconcileWakeup } from "../features/wakeups/index.ts";
import { assertFound, paragraphs, type Steps, schedule, type Tx } from "../kernel/index.ts";

/** An agent's life, turn by turn: pending messages, no hold and no live launch make a launch. */
export const CONVERSATION_STEPS: Steps = {
  turn: advanceTurn,
  unpriced: reviewUnpriced,
  backoff: scheduleBackoff,
  wakeup: reconcileWakeup,
  fresh_start: reconcileFreshStart,
  recipe: (tx, id) => reconcileRun(tx, "conversation", id),
};

function advanceTurn(tx: Tx, id: string): void {
  const before = findConversation(tx, id);
  if (!before) return;
  if (before.launch !== null) {
    const job = findJob(tx, ownerOf(before), "launch");
    const result = job
      ? takeResult(tx, job, "launch")
      : launchResult("interrupted", "The workspace was restored from a backup.");
    if (!result) return steer(tx, before, assertFound(job, "a live launch's job"));
    endTurn(tx, endLaunch(tx, before, result));
  }
  const conversation = getConversation(tx, id);
  const wantsTurn = conversation.state === "open" && hasPending(conversation);
  noteWait(tx, conversation, wantsTurn ? startTurn(tx, conversation) : null);
}

/** Gives what it waits for, if it cannot start. */
function startTurn(tx: Tx, conversation: Conversation): Conversation["waits_for"] {
  if (conversation.retry_at > tx.now)
    schedule(tx, "conversation", conversation.id, conversation.retry_at);
  if (holdsBeforePlacement(tx, conversation).length > 0) return "hold";
  const needs = launchNeeds(tx, conversation);
  const machine = placeLaunch(tx, needs);
  if (!machine) return "slot";

  const task = conversation.place.kind === "worktree" ? taskOf(tx, conversation) : undefined;
  const write = (parts: typeof BRIEF) => paragraphs(...parts.map((part) => part(tx, conversation)));
  const started = startLaunch(tx, conversation, machine, needs, {
    worktree: task && {
      ...worktreePlace(tx, arrivedOn(task, machine.id)),
      packet: packetTerms(tx, task),
    },
    brief: write(BRIEF),
    background: () => write(BACKGROUND),
  });
  noteLaunchStart(tx, started);
  chargeInjected(tx, started);
  return null;
}

const BRIEF = [
  workerBrief,
  reviewerBrief,
  chatBrief,
  plannerBrief,
  leadBrief,
  recipesInDigest,
  packetBrief,
  loopRules,
  finalReviewerBrief,
];
const BACKGROUND = [workerContext, planContext, checklistContext, memorySection];

function endTurn(tx: Tx, ending: LaunchEnding): void {
  noteLaunchEnd(tx, ending);
  withdrawPermissionAsks(tx, ending);
  notePricing(tx, ending);
  noteLimits(tx, ending);
  auditIfNeedIsMissing(tx, ending);
  keepReport(tx, ending);
  notePacketTurn(tx, ending);
  noteHandoffTurn(tx, ending);
  touchWorker(tx, ending.conversation);
  interruptBars(tx, ending);
}

/** Reviews go first, or a full machine would starve the very tasks that could free it. */
export function fillSlots(tx: Tx): void {
  const clause = "WHERE waits_for = 'slot' ORDER BY role != 'reviewer', active_at LIMIT 1 OFFSET ?";
  for (let skipped = 0; ; ) {
    const [next] = conversations.list(tx, clause, skipped);
    if (!next || !hasFreeSlot(tx)) return;
    advanceTurn(tx, next.id);
    if (findConversation(tx, next.id)?.waits_for === "slot") skipped++;
  }
}
