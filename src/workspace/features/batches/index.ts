import { askAnswered } from "../../core/asks/index.ts";
import { briefSections, launchEnded, launchHolds } from "../../core/conversations/index.ts";
import { laneHolds, queueHolds, submitHolds, taskEnded } from "../../core/tasks/index.ts";
import { defineModule, reconciles } from "../../kernel/index.ts";
import { packetBrief } from "./brief.ts";
import { handleIntegrate } from "./finishing.ts";
import { abortHolds, batchHolds, packetHolds, unfinishedHold } from "./holds.ts";
import { answerIntegrationAsk } from "./integration.ts";
import { notePacketEnd, notePacketTurn, reconcilePacket } from "./packet.ts";
import { reconcileBatch, touchStartingBatch } from "./reconcile.ts";
import { startingHandlers } from "./starting.ts";
import { steeringHandlers } from "./steering.ts";
import { handleReportPacket, handleReviewStep } from "./step-review.ts";

/** A batch is a group of ordinary tasks on a branch of its own. It has no engine. */
export const batchesModule = defineModule({
  handlers: [
    ...startingHandlers,
    ...steeringHandlers,
    handleIntegrate,
    handleReviewStep,
    handleReportPacket,
  ],
  extensions: [
    reconciles("batch", reconcileBatch),
    reconciles("project", touchStartingBatch),
    reconciles("task", reconcilePacket),
    queueHolds.add(packetHolds),
    laneHolds.add(batchHolds),
    launchHolds.add(abortHolds),
    submitHolds.add(unfinishedHold),
    launchEnded.add(notePacketTurn),
    taskEnded.add(notePacketEnd),
    briefSections.add(packetBrief),
    askAnswered.add(answerIntegrationAsk),
  ],
});
