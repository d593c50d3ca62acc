import { OPEN_STATES, TaskState } from "../../contract/views/tasks.ts";
import { creditApprovers, reconcileGates } from "../core/gates/index.ts";
import { reconcileRefusal, touchRedLine } from "../core/landings/index.ts";
import { askAboutRewoundNeeds } from "../core/remote/index.ts";
import { findTask } from "../core/tasks/index.ts";
import {
  advanceCollection,
  advanceInspection,
  advanceIntake,
  advancePublishing,
  advanceRefresh,
  advanceRetargeting,
  placeInQueue,
  reopenIfSpokenTo,
  submitOrAsk,
  tidyUp,
} from "../core/work/index.ts";
import { reconcileAttempts } from "../features/attempts/index.ts";
import { reconcilePacket } from "../features/batches/index.ts";
import { reconcileLoop } from "../features/checklists/index.ts";
import { askForBudget } from "../features/controls/index.ts";
import { reconcileFinalReview, reconcileHandoff } from "../features/handoffs/index.ts";
import { reconcileIssue } from "../features/issues/index.ts";
import { reconcileMove } from "../features/moves/index.ts";
import { handOverWorktree } from "../features/on-demand/index.ts";
import { reconcilePause } from "../features/pauses/index.ts";
import { reconcilePlan } from "../features/plans/index.ts";
import { reconcileRun } from "../features/recipes/index.ts";
import { reconcileItem } from "../features/stacks/index.ts";
import { type Steps, stagesOf } from "../kernel/index.ts";

const SUBMITTED = ["gating", "landing"] as const;
const STARTED = ["working", ...SUBMITTED] as const;
const ENDED = ["merged", "done", "dropped", "failed"] as const;
const ALWAYS = TaskState.options;

const during = stagesOf(findTask);

/**
 * A task, from `start_task` to its merge: queued → working → gating → landing → merged.
 * Whenever it is touched, each stage for its state runs, in this order.
 */
export const TASK_STAGES: Steps = {
  // queued: a host fetches what it starts from, and it takes its place. The subject `queue` admits it.
  intake: during(["queued"], advanceIntake),
  // In any open state, what a host is doing to its branch is finished first. `submit` begins a push.
  retarget: during(OPEN_STATES, advanceRetargeting),
  publish: during(OPEN_STATES, advancePublishing),
  refresh: during(OPEN_STATES, advanceRefresh),
  queue: during(["queued"], placeInQueue),

  // A message sends a submitted task back to work, and someone else's push is described anew.
  reopen: during(SUBMITTED, reopenIfSpokenTo),
  inspect: during(SUBMITTED, advanceInspection),

  // working: its agent takes turns (turn.ts). After one, its commit is pushed, or someone is asked.
  collect: during(["working"], advanceCollection),
  submit: during(["working"], submitOrAsk),

  // gating: a failure goes back to its agent. When all pass and it may merge, it moves to
  // landing, where its base's line takes it aboard (landing.ts).
  gates: during(ALWAYS, reconcileGates),
  red_base: during(["gating"], touchRedLine),
  refusal: during(ALWAYS, reconcileRefusal),

  // Once it has ended, its pull request, branch and worktree go.
  tidy: during(ENDED, tidyUp),
  credit: during(["merged"], creditApprovers),

  // What else a task may be part of. None of these can let it merge: they steer it by holds.
  budget: during(OPEN_STATES, askForBudget),
  pause: during(OPEN_STATES, reconcilePause),
  move: during(OPEN_STATES, reconcileMove),
  hand_over: during(ALWAYS, handOverWorktree),
  rewound_needs: during(OPEN_STATES, askAboutRewoundNeeds),
  attempts: during(ALWAYS, reconcileAttempts),
  plan: during(OPEN_STATES, reconcilePlan),
  stack: during(ALWAYS, reconcileItem),
  issue: during(ALWAYS, reconcileIssue),
  recipe: (tx, id) => reconcileRun(tx, "task", id),
  packet: during(ALWAYS, reconcilePacket),
  auto_loop: during(STARTED, reconcileLoop),
  handoff: during(OPEN_STATES, reconcileHandoff),
  final_review: during(ALWAYS, reconcileFinalReview),
};
