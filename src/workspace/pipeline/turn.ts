import { withdrawPermissionAsks } from "../core/asks/index.ts";
import { reviewerBrief } from "../core/gates/index.ts";
import {
  findJob,
  hasFreeSlot,
  launchResult,
  placeLaunch,
  takeResult,
} from "../core/machines/index.ts";
import { auditIfNeedIsMissing } from "../core/remote/index.ts";
import {
  endLaunch,
  findSession,
  getSession,
  hasPending,
  holdsBeforePlacement,
  type LaunchEnding,
  launchNeeds,
  noteWait,
  ownerOf,
  type Session,
  sessions,
  startLaunch,
  steer,
} from "../core/sessions/index.ts";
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
import {
  assertFound,
  optionally,
  paragraphs,
  type Steps,
  schedule,
  type Tx,
} from "../kernel/index.ts";

/** An agent's life, turn by turn: pending messages, no hold and no live launch make a launch. */
export const SESSION_STEPS: Steps = {
  turn: advanceTurn,
  unpriced: reviewUnpriced,
  backoff: scheduleBackoff,
  wakeup: reconcileWakeup,
  fresh_start: reconcileFreshStart,
  recipe: (tx, id) => reconcileRun(tx, "session", id),
};

function advanceTurn(tx: Tx, id: string): void {
  const before = findSession(tx, id);
  if (!before) return;
  if (before.launch !== null) {
    const job = findJob(tx, ownerOf(before), "launch");
    const result = job
      ? takeResult(tx, job, "launch")
      : launchResult("interrupted", "The workspace was restored from a backup.");
    if (!result) return steer(tx, before, assertFound(job, "a live launch's job"));
    endTurn(tx, endLaunch(tx, before, result));
  }
  const session = getSession(tx, id);
  const wantsTurn = session.state === "open" && hasPending(session);
  noteWait(tx, session, wantsTurn ? startTurn(tx, session) : null);
}

/** Gives what it waits for, if it cannot start. */
function startTurn(tx: Tx, session: Session): Session["waits_for"] {
  if (session.retry_at > tx.now) schedule(tx, "session", session.id, session.retry_at);
  if (holdsBeforePlacement(tx, session).length > 0) return "hold";
  const needs = launchNeeds(tx, session);
  const machine = placeLaunch(tx, needs);
  if (!machine) return "slot";

  const task = session.place.kind === "worktree" ? taskOf(tx, session) : undefined;
  const write = (parts: typeof BRIEF) => paragraphs(...parts.map((part) => part(tx, session)));
  const started = startLaunch(tx, session, machine, needs, {
    worktree: task && {
      ...worktreePlace(tx, arrivedOn(task, machine.id)),
      packet: packetTerms(tx, task),
    },
    brief: write(BRIEF),
    background: () => write(BACKGROUND),
  });
  noteLaunchStart(tx, started);
  optionally(tx, "charging memory", () => chargeInjected(tx, started));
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
const BACKGROUND = [
  workerContext,
  planContext,
  checklistContext,
  (tx: Tx, session: Session) =>
    optionally(tx, "recalling memory", () => memorySection(tx, session)),
];

function endTurn(tx: Tx, ending: LaunchEnding): void {
  noteLaunchEnd(tx, ending);
  withdrawPermissionAsks(tx, ending);
  notePricing(tx, ending);
  noteLimits(tx, ending);
  auditIfNeedIsMissing(tx, ending);

  notePacketTurn(tx, ending);
  noteHandoffTurn(tx, ending);
  touchWorker(tx, ending.session);
  optionally(tx, "keeping a recipe's report", () => keepReport(tx, ending));
  optionally(tx, "ending progress bars", () => interruptBars(tx, ending));
}

/** Reviews go first, or a full machine would starve the very tasks that could free it. */
export function fillSlots(tx: Tx): void {
  const clause = "WHERE waits_for = 'slot' ORDER BY role != 'reviewer', active_at LIMIT 1 OFFSET ?";
  for (let skipped = 0; ; ) {
    const [next] = sessions.list(tx, clause, skipped);
    if (!next || !hasFreeSlot(tx)) return;
    // One that throws is left to its own timer, so that it keeps no other waiting.
    const isSound = optionally(tx, `starting session ${next.id}`, () => {
      advanceTurn(tx, next.id);
      return true;
    });
    if (!isSound) tx.touch("session", next.id);
    if (findSession(tx, next.id)?.waits_for === "slot") skipped++;
  }
}
