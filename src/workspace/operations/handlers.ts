import type { OperationName } from "../../contract/index.ts";
import { gateHandlers } from "../core/gates/index.ts";
import { landingHandlers } from "../core/landings/index.ts";
import { linkingHandlers, machineHandlers } from "../core/machines/index.ts";
import { alertHandlers } from "../features/alerts/index.ts";
import { attemptHandlers } from "../features/attempts/index.ts";
import { batchHandlers } from "../features/batches/index.ts";
import { checklistHandlers } from "../features/checklists/index.ts";
import { controlHandlers } from "../features/controls/index.ts";
import { flakyHandlers } from "../features/flaky/index.ts";
import { handoffHandlers } from "../features/handoffs/index.ts";
import { leadHandlers } from "../features/leads/index.ts";
import { memoryHandlers } from "../features/memory/index.ts";
import { moveHandlers } from "../features/moves/index.ts";
import { onDemandHandlers } from "../features/on-demand/index.ts";
import { pauseHandlers } from "../features/pauses/index.ts";
import { peerHandlers } from "../features/peers/index.ts";
import { planHandlers } from "../features/plans/index.ts";
import { progressHandlers } from "../features/progress/index.ts";
import { recallHandlers } from "../features/recall/index.ts";
import { recipeHandlers } from "../features/recipes/index.ts";
import { stackHandlers } from "../features/stacks/index.ts";
import { statisticsHandlers } from "../features/statistics/index.ts";
import { wakeupHandlers } from "../features/wakeups/index.ts";
import { webhookHandlers } from "../features/webhooks/index.ts";
import { administrationHandlers, whoamiAmong } from "./administration.ts";
import { askingHandlers } from "./asks.ts";
import { attachmentHandlers } from "./attachments.ts";
import { diffHandlers } from "./diffs.ts";
import { lifecycleHandlers } from "./lifecycle.ts";
import { hostHandlers } from "./machines.ts";
import { peopleHandlers } from "./people.ts";
import { projectHandlers } from "./projects.ts";
import { handleStartTask } from "./start-task.ts";
import { takingOverHandlers } from "./taking-over.ts";
import { talkingHandlers } from "./talking.ts";
import { handleTaskDetails } from "./task-details.ts";
import { taskHandlers } from "./tasks.ts";
import { tokenHandlers } from "./tokens.ts";

const OTHERS = [
  ...administrationHandlers,
  ...tokenHandlers,
  ...peopleHandlers,
  ...projectHandlers,
  ...machineHandlers,
  ...linkingHandlers,
  ...onDemandHandlers,
  ...hostHandlers,
  handleStartTask,
  handleTaskDetails,
  ...taskHandlers,
  ...takingOverHandlers,
  ...attemptHandlers,
  ...diffHandlers,
  ...talkingHandlers,
  ...attachmentHandlers,
  ...lifecycleHandlers,
  ...askingHandlers,
  ...gateHandlers,
  ...landingHandlers,
  ...controlHandlers,
  ...peerHandlers,
  ...wakeupHandlers,
  ...pauseHandlers,
  ...moveHandlers,
  ...planHandlers,
  ...stackHandlers,
  ...leadHandlers,
  ...recipeHandlers,
  ...batchHandlers,
  ...checklistHandlers,
  ...handoffHandlers,
  ...progressHandlers,
  ...memoryHandlers,
  ...recallHandlers,
  ...statisticsHandlers,
  ...flakyHandlers,
  ...alertHandlers,
  ...webhookHandlers,
];

export const HANDLERS = [...OTHERS, whoamiAmong(OTHERS)];

type Nothing<Names extends never> = Names;

/** Fails to compile, naming the operation, if one is declared and nothing handles it. */
export type Unhandled = Nothing<
  Exclude<OperationName, (typeof HANDLERS)[number]["operation"]["name"]>
>;
