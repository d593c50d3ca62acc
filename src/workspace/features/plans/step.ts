import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import {
  type Ask,
  findTaskAsk,
  listSessionAsks,
  raiseAsk,
  withdrawTaskAsks,
} from "../../core/asks/index.ts";
import { getProject, modelFor, policyOf, resolveModel } from "../../core/projects/index.ts";
import {
  authorOf,
  closeSession,
  createSession,
  describeSetback,
  getSession,
  hasGivenUp,
  isIdle,
  post,
  reopenSession,
  type Session,
  sharedRules,
} from "../../core/sessions/index.ts";
import { baseOf, getTask, type Task } from "../../core/tasks/index.ts";
import {
  amendScope,
  becomeMilestone,
  endTask,
  promptOf,
  releaseSlot,
  replyOrDrop,
  requeue,
  type StartInput,
} from "../../core/work/index.ts";
import {
  clip,
  hasRight,
  invalid,
  logDecision,
  paragraphs,
  type Tx,
  untrusted,
} from "../../kernel/index.ts";
import { advancePieces } from "./pieces.ts";
import { findPlan, type Plan, plans } from "./store.ts";

const MAX_REMINDERS = 2;

export function requestPlan(tx: Tx, task: Task, input: StartInput): string | undefined {
  const { plan, plan_only, plan_reason } = input;
  const project = getProject(tx, task.project);
  if (plan_only && plan === false)
    throw invalid(phrase`\`plan_only\` always plans: leave \`plan\` out, or make it true.`);
  if (!hasRight(tx, "skip_plan_reason") && policyOf(project).tier !== "fast") {
    if ((plan ?? plan_only) === undefined || plan_reason === undefined) {
      throw invalid(
        phrase`A lead must say whether the task needs a plan step: give \`plan\` (true or false) and \`plan_reason\`.`,
      );
    }
    logDecision(
      tx,
      `Queued ${task.name}, and asked for ${plan || plan_only ? "a" : "no"} plan step: ${plan_reason}`,
    );
  }
  if (!plan && !plan_only) return undefined;

  const model = (role: "plan" | "implement") => resolveModel(tx, project, input.model, role);
  if (!plan_only && input.view === "terminal")
    return "The plan step is skipped: a terminal task plans with you.";
  if (!plan_only && model("plan") === model("implement"))
    return "The plan step is skipped: one model plans and implements.";
  plans.insert(tx, {
    task: task.id,
    state: "planning",
    must_wait: plan_only ?? false,
    session: null,
    reminders: 0,
    summary: null,
    plan: null,
    pieces: [],
  });
  return undefined;
}

function startPlanner(tx: Tx, task: Task, plan: Plan): void {
  const { id } = createSession(tx, {
    name: task.name,
    role: "planner",
    project: task.project,
    task: task.id,
    place: { kind: "checkout", base: baseOf(task), commit: null },
    model: modelFor(task.model, "plan"),
    model_role: "plan",
    machine: task.machine,
  });
  post(tx, id, { text: promptOf(tx, task) });
  plans.update(tx, plan, { session: id, reminders: 0 });
}

export function reconcilePlan(tx: Tx, task: Task): void {
  const plan = findPlan(tx, task.id);
  if (!plan) return;
  if (task.kind === "milestone") return advancePieces(tx, task, plan);
  if (task.state !== "working" || plan.state === "approved") return;
  if (plan.state === "waiting") return awaitApproval(tx, task, plan);
  if (plan.session === null) return startPlanner(tx, task, plan);

  const planner = getSession(tx, plan.session);
  const isSilent = isIdle(planner) && listSessionAsks(tx, planner.id).length === 0;
  if (hasGivenUp(planner) || (isSilent && plan.reminders >= MAX_REMINDERS)) {
    endTask(
      tx,
      task,
      "failed",
      `Its planner gave no plan (${planner.setback ? describeSetback(planner) : "it ended without submitting one"}).`,
    );
  } else if (isSilent) {
    post(tx, planner.id, { text: "You ended without a plan. Call `submit_plan` now." });
    plans.update(tx, plan, { reminders: plan.reminders + 1 });
  }
}

function awaitApproval(tx: Tx, task: Task, plan: Plan): void {
  releaseSlot(tx, task);
  if (findTaskAsk(tx, task.id, "plan")) return;
  raiseAsk(tx, {
    key: `plan:${tx.newId()}`,
    kind: "plan",
    task: task.id,
    title: `Approve the plan for ${task.name}?`,
    detail: paragraphs(
      plan.summary,
      clip(plan.plan ?? "", 5_000),
      "Approve to start the work, reply to have it planned again, or decline to drop it.",
    ),
  });
}

export function approve(tx: Tx, task: Task, plan: Plan, message: string | null): void {
  plans.update(tx, plan, { state: "approved" });
  withdrawTaskAsks(tx, task.id, ["plan"]);
  if (message !== null) amendScope(tx, task, message);
  tx.touch("task", task.id);
  if (plan.pieces.length > 0) return becomeMilestone(tx, getTask(tx, task.id));
  if (task.session !== null) tx.touch("session", task.session);
  if (!task.has_slot && task.state === "working") requeue(tx, task, null);
}

export function answerPlanAsk(tx: Tx, ask: Ask): void {
  const plan = findPlan(tx, ask.task);
  if (!plan?.session) return;
  const task = getTask(tx, plan.task);
  if (ask.answer === "approve") return approve(tx, task, plan, ask.text);
  if (ask.answer === "decline") return replyOrDrop(tx, task, ask);
  plans.update(tx, plan, { state: "planning", reminders: 0 });
  post(tx, plan.session, { text: ask.text ?? "", author: authorOf(tx) });
}

export function planHold(tx: Tx, { role, task }: Session): Hold | undefined {
  const state = role === "worker" ? findPlan(tx, task)?.state : undefined;
  if (state === undefined || state === "approved") return undefined;
  return {
    kind: "plan",
    reason: state === "planning" ? "Its plan is being written." : "Its plan waits for approval.",
  };
}

export function plannerBrief(_tx: Tx, session: Session): string | undefined {
  if (session.role !== "planner") return undefined;
  return paragraphs(
    "You are a planner, run by Sluice. Read the code, and write the plan that another agent will follow to do the task below. It will not see this session, so name the files, the steps and how to verify them. End by calling `submit_plan`.",
    sharedRules(session),
  );
}

export function planContext(tx: Tx, { role, task }: Session): string | undefined {
  const text = role === "worker" ? findPlan(tx, task)?.plan : undefined;
  return text
    ? `A planner wrote this plan for your task. Follow it, unless the code proves it wrong:\n${untrusted("plan", text)}`
    : undefined;
}

/** A planner that was closed with its task cannot go on, so another starts. */
export function resumePlanning(tx: Tx, task: Task): void {
  const plan = findPlan(tx, task.id);
  if (plan?.state === "planning" && plan.session !== null)
    plans.update(tx, plan, { session: null });
  if (plan?.state === "waiting" && plan.session !== null) reopenSession(tx, plan.session, "open");
  if (plan && task.kind === "milestone" && task.session !== null) closeSession(tx, task.session);
}
