import { Refusal } from "../../../contract/refusal.ts";
import { defineModule, reconciles, type Tx } from "../../kernel/index.ts";
import { askAnswered } from "../asks/index.ts";
import {
  briefSections,
  contextSections,
  launchEnded,
  launchHolds,
  launchStarted,
  messagePosted,
  spent,
  worktreeTerms,
} from "../conversations/index.ts";
import { baseChanged, machineRevoked, projectLeaving, workSetAside } from "../machines/index.ts";
import type { Project } from "../projects/index.ts";
import { workerBrief, workerContext } from "./brief.ts";
import { answerDependencyAsk } from "./graph.ts";
import { handlers } from "./handlers.ts";
import { answerPushAsk } from "./held-pushes.ts";
import { noteKeptWork } from "./kept.ts";
import { addTaskUsage, noteLaunchEnd, noteLaunchStart } from "./launches.ts";
import { reconcileQueue } from "./queue.ts";
import { reconcileTask, touchTasks } from "./reconcile.ts";
import { followProjectBase } from "./retargeting.ts";
import { handleStartTask } from "./start.ts";
import { hasOpenTasks } from "./store.ts";
import { answerTurnAsk } from "./submission.ts";
import { leaveMachine, termsOfWorktree, worktreeHolds } from "./worktree.ts";

export { rejudging, replyOrDrop } from "./answers.ts";
export { scopeChangesOf } from "./brief.ts";
export { receiveWorktree, requestCollection } from "./collecting.ts";
export * from "./creation.ts";
export * from "./ending.ts";
export { describeFlaws, flawQuestion, unclearedFlaws } from "./flaws.ts";
export * from "./graph.ts";
export { dropping } from "./handlers.ts";
export { listKeptWork } from "./kept.ts";
export * from "./listing.ts";
export * from "./publishing.ts";
export * from "./pull-reference.ts";
export { laneHolds, queueHolds, releaseSlot, requeue } from "./queue.ts";
export * from "./references.ts";
export { requestRefresh } from "./refreshing.ts";
export * from "./repository.ts";
export { retargetPull } from "./retargeting.ts";
export * from "./revisions.ts";
export { checkRights, invalid, type StartInput, taskRequested } from "./start.ts";
export * from "./store.ts";
export { blockedLine, pendingHolds, submitHolds } from "./submission.ts";
export * from "./view.ts";
export * from "./words.ts";
export {
  abandonWorktree,
  addSuccessor,
  checkpointBranch,
  withCheckpoint,
  worktreePlace,
} from "./worktree.ts";

function refuseWithOpenTasks(tx: Tx, project: Project): void {
  if (!hasOpenTasks(tx, project.id)) return;
  throw new Refusal("wrong_state", `${project.name} has open tasks. Let them end, or drop them.`);
}

export const tasksModule = defineModule({
  handlers: [handleStartTask, ...handlers],
  extensions: [
    reconciles("task", reconcileTask),
    reconciles("queue", reconcileQueue),
    reconciles("everything", touchTasks),
    worktreeTerms.add(termsOfWorktree),
    launchHolds.add(worktreeHolds),
    launchStarted.add(noteLaunchStart),
    launchEnded.add(noteLaunchEnd),
    spent.add(addTaskUsage),
    messagePosted.add((tx, { conversation }) => {
      if (conversation.task !== null) tx.touch("task", conversation.task);
    }),
    briefSections.add(workerBrief),
    contextSections.add(workerContext),
    askAnswered.add(answerTurnAsk),
    askAnswered.add(answerPushAsk),
    workSetAside.add(noteKeptWork),
    baseChanged.add(followProjectBase),
    askAnswered.add(answerDependencyAsk),
    machineRevoked.add(leaveMachine),
    projectLeaving.add(refuseWithOpenTasks),
  ],
});
