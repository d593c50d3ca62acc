import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { getTask } from "../../core/tasks/index.ts";
import { ownSessionTarget, refuseIfEnded, taskReply, taskTarget } from "../../core/work/index.ts";
import { handler, record, wrongState } from "../../kernel/index.ts";
import { editPieces, refuseBadNeeds } from "./pieces.ts";
import { approve } from "./step.ts";
import { findPlan, type Plan, plans } from "./store.ts";

export * from "./pieces.ts";
export * from "./step.ts";

function describePieces({ pieces }: Plan) {
  return pieces.map(({ deploy: _, ...piece }) => piece);
}

const submit = handler(operations.submitPlan, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, planner, input) {
    const plan = findPlan(tx, planner.task);
    if (plan?.session !== planner.id || plan.state !== "planning") {
      throw wrongState(
        "No plan is awaited from you. Put what you have in your reply, and end your turn.",
      );
    }
    const pieces = (input.pieces ?? []).map(
      ({ name, prompt, needs = [], after_deploy = false }, index) => ({
        number: index + 1,
        name,
        prompt,
        needs,
        after_deploy,
        task: null,
      }),
    );
    refuseBadNeeds(pieces);
    const written = plans.update(tx, plan, {
      state: "waiting",
      summary: redact(input.summary),
      plan: redact(input.plan),
      pieces,
    });

    const task = getTask(tx, plan.task);
    record(
      tx,
      "plan_submitted",
      `${task.name} has a plan${plan.must_wait ? ", which waits for approval" : ""}: ${written.summary}`,
      { task: task.id },
    );
    tx.touch("task", task.id);
    if (!plan.must_wait) approve(tx, task, written, null);
    return { next: "The plan is in. End your turn." };
  },
});

const get = handler(operations.getPlan, {
  target: taskTarget,
  run(tx, task) {
    const plan = findPlan(tx, task.id);
    return {
      plan: plan
        ? {
            state: plan.state,
            summary: plan.summary,
            plan: plan.plan,
            pieces: describePieces(plan),
          }
        : null,
    };
  },
});

const approvePlan = handler(operations.approvePlan, {
  target: taskTarget,
  run(tx, task, { message = null }) {
    refuseIfEnded(task);
    const plan = findPlan(tx, task.id);
    if (plan?.state !== "waiting")
      throw wrongState(phrase`${task.name} has no plan waiting. \`get_plan\` shows where it is.`);
    approve(tx, task, plan, message);
    return taskReply(task);
  },
});

const planPieces = handler(operations.planPieces, {
  target: taskTarget,
  run(tx, task, { merge = [], drop = [] }) {
    const plan = findPlan(tx, task.id);
    if (!plan || plan.pieces.length === 0)
      throw wrongState(`The plan of ${task.name} has no pieces.`);
    tx.touch("task", task.id);
    return {
      pieces: describePieces(
        plans.update(tx, plan, { pieces: editPieces(plan.pieces, merge, drop) }),
      ),
    };
  },
});

export const planHandlers = [submit, get, approvePlan, planPieces];
