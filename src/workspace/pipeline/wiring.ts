import type { Hold } from "../../contract/holds.ts";
import { askHold, listSessionAsks } from "../core/asks/index.ts";
import { gateHolds, landHolds, lookHold } from "../core/gates/index.ts";
import { landingHolds, refusalHold, touchRepairedLine } from "../core/landings/index.ts";
import { auditHold, rewoundHold } from "../core/remote/index.ts";
import { awaitedBy, launchHolds, messagePosted, type Session } from "../core/sessions/index.ts";
import { getTask, type Task } from "../core/tasks/index.ts";
import {
  bucketHolds,
  queueHolds,
  submitHolds,
  taskEnded,
  taskNotices,
  worktreeHolds,
} from "../core/work/index.ts";
import { alertOf } from "../features/alerts/index.ts";
import { attemptHold, noteAttemptEnd } from "../features/attempts/index.ts";
import {
  abortHolds,
  batchHolds,
  lanesHold,
  notePacketEnd,
  packetHolds,
  unfinishedHold,
} from "../features/batches/index.ts";
import { loopHold } from "../features/checklists/index.ts";
import { leadHolds, taskBudgetHolds, unpricedHold } from "../features/controls/index.ts";
import { callOffHandoff, handoffHold, workerHold } from "../features/handoffs/index.ts";
import { trackerHold } from "../features/issues/index.ts";
import { freshStartHold, tellTechLead } from "../features/leads/index.ts";
import { forgetMove, moveHold, movingTurnHold } from "../features/moves/index.ts";
import { forgetPause, pauseHold } from "../features/pauses/index.ts";
import { piecesHold, planHold } from "../features/plans/index.ts";
import { backoffHolds, cancelBackoff, cancelBackoffIfSpokenTo } from "../features/quota/index.ts";
import { keepMessage } from "../features/recall/index.ts";
import { releaseParent } from "../features/stacks/index.ts";
import { countEvent } from "../features/statistics/index.ts";
import { cancelWakeupIfSpokenTo, wakeupHold } from "../features/wakeups/index.ts";
import { type Extension, eventRecorded, type Tx } from "../kernel/index.ts";

/** These keep a task from starting, taking a turn, being submitted and landing. */
const AT_EVERY_STAGE = [pauseHold, auditHold, rewoundHold];

function ofItsTask(holdOf: (tx: Tx, task: Task) => Hold | undefined) {
  return (tx: Tx, { task }: Session) => (task === null ? undefined : holdOf(tx, getTask(tx, task)));
}

/** Everything that a lower module asks of those above it. */
export const WIRING: readonly Extension[] = [
  queueHolds.madeOf(...AT_EVERY_STAGE, moveHold, piecesHold, packetHolds),
  bucketHolds.madeOf(batchHolds, lanesHold),
  launchHolds.madeOf(
    worktreeHolds,
    leadHolds,
    taskBudgetHolds,
    unpricedHold,
    backoffHolds,
    ...AT_EVERY_STAGE.map(ofItsTask),
    movingTurnHold,
    planHold,
    freshStartHold,
    abortHolds,
    workerHold,
  ),
  awaitedBy.madeOf(
    (tx, { id }) => listSessionAsks(tx, id).map((ask) => askHold(tx, ask)),
    wakeupHold,
  ),
  submitHolds.madeOf(...AT_EVERY_STAGE, moveHold, unfinishedHold, loopHold, handoffHold),
  landHolds.madeOf(
    attemptHold,
    trackerHold,
    lookHold,
    refusalHold,
    ...AT_EVERY_STAGE,
    moveHold,
    handoffHold,
  ),
  taskNotices.madeOf(gateHolds, trackerHold, landingHolds, ...AT_EVERY_STAGE, moveHold),

  messagePosted.madeOf(cancelBackoffIfSpokenTo, cancelWakeupIfSpokenTo, keepMessage),
  taskEnded.madeOf(
    (tx, { session }) => cancelBackoff(tx, session, "completed"),
    forgetPause,
    forgetMove,
    releaseParent,
    notePacketEnd,
    callOffHandoff,
    touchRepairedLine,
    noteAttemptEnd,
  ),
  eventRecorded.madeOf(tellTechLead, countEvent, alertOf),
];
