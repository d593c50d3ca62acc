import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import {
  actorOf,
  callerOf,
  handler,
  inSight,
  record,
  type Target,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import { listTaskAsks } from "../asks/index.ts";
import type { Project } from "../projects/index.ts";
import { getTask, isOpen, type Task, tasks, updateTask } from "../tasks/index.ts";
import {
  addTask,
  approverOf,
  armedBy,
  describeTask,
  needsSecondPerson,
  parsePullReference,
  refuseIfCommitting,
  refuseIfEnded,
  refuseIfMovedOn,
  requireTask,
  targetOf,
  taskReply,
  taskTarget,
  whyNotApprover,
} from "../work/index.ts";
import { caseOf, isPermitted, whyOff } from "./judge.ts";
import { describeTrigger, findTrippedGuard, listGuards } from "./loop-guard.ts";
import { codeReviews, findReviews, reviewPrefix, verdictOfReviews } from "./review.ts";
import { forgetReviews, handleSubmitReview } from "./reviews.ts";
import {
  addApproval,
  addEvidence,
  earlySignOffs,
  listPermits,
  readApprovals,
  writeApprovals,
} from "./store.ts";

/** A task, or a pull request that Sluice has not met yet. */
type Judgeable = Task | { readonly unmet: Project; readonly number: number };

function judgeableTarget(tx: Tx, reference: string): Target<Judgeable> {
  const local = /^[#!](\d{1,9})$/.exec(reference)?.[1];
  const isKnown =
    local !== undefined &&
    tasks.count(tx, `WHERE pull_number = ? AND ${inSight(tx)} LIMIT 1`, Number(local)) > 0;
  const pull = isKnown ? undefined : parsePullReference(tx, reference);
  if (!pull) return targetOf(requireTask(tx, reference));

  const known = tasks.list(
    tx,
    "WHERE pull_number = ? AND project = ? ORDER BY seq DESC",
    pull.number,
    pull.project.id,
  );
  const task = known.find(isOpen) ?? known[0];
  return task
    ? targetOf(task)
    : { value: { unmet: pull.project, number: pull.number }, project: pull.project.id };
}

/** Someone else's pull request becomes a task with no agent, so that the same gates judge it. */
function taskToJudge(tx: Tx, judgeable: Judgeable): Task {
  if (!("unmet" in judgeable)) return judgeable;
  const { unmet: project, number } = judgeable;
  const name = `pr:${number}`;
  const intake = { kind: "pull", number } as const;
  return addTask(tx, {
    project,
    name,
    prompt: name,
    kind: "external",
    intake,
    request: { keeps_branch: true },
  });
}

function refuseWithoutHead(task: Task): void {
  if (isOpen(task) && (task.published !== null || task.kind === "external")) return;
  const why = isOpen(task)
    ? "has submitted nothing yet"
    : `ended ${task.state}${task.end_reason ? ` (${task.end_reason})` : ""}`;
  throw new Refusal("no_open_pull", `${task.name} ${why}, so there is no open change to judge.`);
}

export function refuseIfEscalated(tx: Tx, task: Task): void {
  const guard = findTrippedGuard(tx, task);
  if (!guard) return;
  const message = phrase`${task.name} is escalated: ${describeTrigger(guard)}. Only the owner's answer to its ask merges or drops it: see \`list_asks\`.`;
  throw new Refusal("task_escalated", message);
}

function refuseUnlessApprover(tx: Tx, task: Task): void {
  const reason = whyNotApprover(tx, callerOf(tx), task);
  if (reason !== undefined) throw new Refusal("forbidden", reason);
}

/** Permits one merge of the task's current commit. */
export function signOff(tx: Tx, task: Task, seen: string | undefined): void {
  refuseUnlessApprover(tx, task);
  refuseWithoutHead(task);
  // Nobody knows the head of someone else's pull request until a host has read it.
  if (task.head !== null) refuseIfMovedOn(task, seen);
  const judged = caseOf(tx, task);
  if (judged && listPermits(tx, task, judged.revision).length > 0) return;

  refuseIfEscalated(tx, task);
  const ask = listTaskAsks(tx, task.id).find(({ kind }) => kind !== "merge");
  if (ask)
    throw new Refusal("ask_open", `The owner must first answer the ask ${ask.id}: ${ask.title}`);
  if (judged) return addApproval(tx, judged.revision, actorOf(tx), []);
  earlySignOffs.put(tx, {
    task: task.id,
    signed_by: actorOf(tx),
    approver: approverOf(tx.caller),
    sha: task.published ?? seen ?? null,
  });
}

const handleSignOff = handler(operations.signOff, {
  target: (tx, input) => judgeableTarget(tx, input.task),
  run(tx, judgeable, { sha }) {
    const signed = taskToJudge(tx, judgeable);
    const { id } = signed;
    if (signed.state === "merged") refuseIfMovedOn(signed, sha);
    else signOff(tx, signed, sha);

    return (after) => {
      const task = getTask(after, id);
      const view = describeTask(after, task);
      const streakOf = (gate: string) =>
        listGuards(after, task).find((each) => each.gate === gate)?.streak.length ?? 0;
      const failures = view.gates
        .filter(({ verdict }) => verdict === "fail")
        .map(({ gate, reason }) => ({ gate, reason, streak: streakOf(gate) }));
      const waits = view.gates
        .filter(({ verdict }) => verdict === "wait")
        .map(({ gate, reason }) => `${gate}: ${reason}`);
      const waiting_on = [...new Set([...waits, ...view.holds.map(({ reason }) => reason)])];
      if (task.state === "landing") waiting_on.push("Its landing is under way.");

      if (task.state === "merged")
        return { task: view, outcome: "merged" as const, waiting_on: [], failures };
      return {
        task: view,
        outcome: failures.length > 0 ? ("failed" as const) : ("not_yet" as const),
        waiting_on,
        failures,
      };
    };
  },
});

const review = handler(operations.review, {
  target: (tx, input) => judgeableTarget(tx, input.target),
  run(tx, judgeable, { fresh }) {
    const task = taskToJudge(tx, judgeable);
    refuseWithoutHead(task);
    const judged = caseOf(tx, task);
    const about = { task: task.id, sha: judged?.revision.sha ?? null };
    if (!judged) return { ...about, status: "running" as const, findings: [] };
    if (whyOff(judged, "review")) return { ...about, status: "off" as const, findings: [] };

    if (fresh) {
      refuseIfCommitting(task);
      forgetReviews(tx, task, reviewPrefix(judged.revision));
    }
    const requests = codeReviews(tx, judged);
    const found = requests ? findReviews(tx, judged, requests) : [];
    const { verdict } = verdictOfReviews(found, "The review");
    if (verdict === "wait" && task.state === "working") {
      throw new Refusal(
        "mid_turn",
        `${task.name} is being worked on. Its next commit is reviewed when it is submitted.`,
      );
    }
    addEvidence(tx, judged.revision, { wants_review: true, owes_report: verdict === "wait" });
    tx.touch("task", task.id);

    const statuses = {
      pass: "pass",
      fail: "fail",
      wait: "running",
      escalate: "error",
      off: "off",
    } as const;
    return {
      ...about,
      status: requests ? statuses[verdict] : ("error" as const),
      findings: found.flatMap((each) => each?.findings ?? []),
    };
  },
});

function arm(tx: Tx, task: Task, by: string): void {
  if (task.armed_by !== null) return;
  updateTask(tx, task, { armed_by: by, armed_at: tx.now });
  record(tx, "task_changed", `${task.name} is armed.`, { task: task.id });
  tx.touch("task", task.id);
}

const handleArm = handler(operations.arm, {
  target: taskTarget,
  run(tx, task) {
    refuseUnlessApprover(tx, task);
    refuseIfEnded(task);
    refuseIfEscalated(tx, task);
    if (needsSecondPerson(tx, task))
      throw wrongState(
        phrase`In this project each commit needs an approval of its own. Use \`sign_off\`.`,
      );
    arm(tx, task, actorOf(tx));
    return taskReply(task);
  },
});

const disarm = handler(operations.disarm, {
  target: taskTarget,
  run(tx, task) {
    refuseIfCommitting(task);
    const judged = caseOf(tx, task);
    const couldMerge = armedBy(tx, task) !== null || (judged && isPermitted(tx, judged));
    earlySignOffs.delete(tx, { task: task.id });
    updateTask(tx, task, { armed_by: null, armed_at: null, is_disarmed: true });
    const revision = judged?.revision;
    if (revision)
      writeApprovals(
        tx,
        revision,
        readApprovals(tx, revision).map((each) => ({ ...each, permits: false })),
      );
    if (couldMerge || !task.is_disarmed)
      record(tx, "task_changed", `${task.name} is disarmed.`, { task: task.id });
    tx.touch("task", task.id);
    return taskReply(task);
  },
});

export const gateHandlers = [handleSignOff, handleSubmitReview, review, handleArm, disarm];
