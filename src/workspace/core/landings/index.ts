import * as operations from "../../../contract/operations/gates.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { Landing as LandingView } from "../../../contract/views/tasks.ts";
import {
  actorOf,
  clip,
  defineModule,
  handler,
  paragraphs,
  reconciles,
  short,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { askAnswered, troubles } from "../asks/index.ts";
import { landHolds } from "../gates/index.ts";
import { getProject, requireProject } from "../projects/index.ts";
import { checksChanged, watchedCommits } from "../remote/index.ts";
import {
  addTask,
  baseOf,
  getTask,
  lineOf,
  starting,
  taskNotices,
  taskReply,
  tasks,
  taskTarget,
  titleOf,
} from "../tasks/index.ts";
import { reconcileDiscard } from "./candidate.ts";
import { answerLandingAsk } from "./committing.ts";
import { landingHolds, listStuckLines, reconcileLine } from "./reconcile.ts";
import { answerRedBaseAsk, touchRedLine } from "./red-base.ts";
import { listRefusals, reconcileRefusal, refusalHold } from "./refusals.ts";
import { IS_OPEN, type Landing, landings, lineId } from "./store.ts";
import { candidatesToWatch } from "./testing.ts";

export { mergeAllowance } from "./boarding.ts";

function describeLanding(tx: Tx, landing: Landing): LandingView {
  const { id, base, state, reason, created_at, build } = landing;
  return {
    id,
    base,
    state,
    reason,
    created_at,
    project: getProject(tx, landing.project).name,
    tasks: landing.passengers.map(({ task, head }) => ({
      id: task,
      name: getTask(tx, task).name,
      head: head.sha,
    })),
    base_sha: build?.base_sha ?? null,
    candidate: build?.steps.at(-1)?.sha ?? null,
    ended_at: state === "landed" || state === "void" ? landing.changed_at : null,
  };
}

const listLandings = handler(operations.listLandings, {
  target: wholeWorkspace,
  run(tx, _, input) {
    const project = input.project === undefined ? null : requireProject(tx, input.project).id;
    const found = landings.list(
      tx,
      "WHERE ?1 IS NULL OR project = ?1 ORDER BY seq DESC LIMIT ?2",
      project,
      input.limit,
    );
    return { landings: found.map((landing) => describeLanding(tx, landing)) };
  },
});

const revert = handler(operations.revert, {
  target: taskTarget,
  run(tx, task, { reason }) {
    const { receipt } = task;
    if (!receipt)
      throw new Refusal(
        "wrong_state",
        `${task.name} did not merge through Sluice, so there is no merge to undo.`,
      );
    const name = clip(`Revert ${task.name}`, 80);
    const project = requireProject(tx, task.project);
    starting.of(tx, { name });
    const undo = addTask(tx, {
      project,
      name,
      hasPrivateName: titleOf(task) === null,
      prompt: paragraphs(
        `Undo the change that "${task.name}" merged as ${short(receipt.merged_sha)}, and nothing else.`,
        reason,
      ),
      base: baseOf(task),
      priority: "blocking",
      armedBy: actorOf(tx),
      isWritten: true,
      intake: { kind: "revert", before: receipt.before_sha, after: receipt.merged_sha },
      options: {
        model: task.options.model,
        description: paragraphs(`This reverts ${receipt.merged_sha}.`, reason),
      },
    });
    return taskReply(undo);
  },
});

function touchOpenLandings(tx: Tx): void {
  for (const landing of landings.list(tx, `WHERE ${IS_OPEN}`)) tx.touch("line", lineId(landing));
}

function touchLines(tx: Tx): void {
  touchOpenLandings(tx);
  for (const task of tasks.list(tx, "WHERE state = 'landing'")) tx.touch("line", lineOf(task));
}

export const landingsModule = defineModule({
  handlers: [listLandings, revert],
  extensions: [
    reconciles("line", reconcileLine),
    reconciles("task", touchRedLine),
    reconciles("discard", reconcileDiscard),
    reconciles("everything", touchLines),
    taskNotices.add(landingHolds),
    troubles.add(listStuckLines),
    troubles.add(listRefusals),
    landHolds.add(refusalHold),
    reconciles("task", reconcileRefusal),
    watchedCommits.add(candidatesToWatch),
    checksChanged.add(touchOpenLandings),
    askAnswered.add(answerLandingAsk),
    askAnswered.add(answerRedBaseAsk),
  ],
});
