import { handleIntegrate } from "./finishing.ts";
import { startingHandlers } from "./starting.ts";
import { steeringHandlers } from "./steering.ts";
import { handleReportPacket, handleReviewStep } from "./step-review.ts";

export * from "./brief.ts";
export * from "./holds.ts";
export * from "./integration.ts";
export * from "./packet.ts";
export * from "./reconcile.ts";
export * from "./store.ts";
export * from "./supervision.ts";

/** A batch is a group of ordinary tasks on a branch of its own. It has no engine. */
export const batchHandlers = [
  ...startingHandlers,
  ...steeringHandlers,
  handleIntegrate,
  handleReviewStep,
  handleReportPacket,
];
