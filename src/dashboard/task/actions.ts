import { UNSTATED_REASON } from "../../client/format.ts";
import type { Task } from "../../client/index.ts";
import { modelField } from "../acting/field.ts";
import type { MenuActions } from "../acting/menu.tsx";
import { noteOf } from "../tasks/marks.tsx";
import { finishAction, signOffAction } from "./approving.ts";

const REASON = {
  name: "reason",
  label: "Reason",
  hint: "For the log.",
  emptyMeans: UNSTATED_REASON,
} as const;
const PAUSES = {
  until_resumed: "Until I resume it",
  "1h": "An hour",
  "2h": "Two hours",
  tomorrow: "Until tomorrow, 09:00",
};

function queueActions(current: Task): MenuActions {
  const { id: task, name, state, holds } = current;
  return [
    state === "queued" && {
      label: "Start now",
      explanation: "It starts past the running limit and the machine's load.",
      operation: "start_now",
      given: { task },
      fields: [REASON],
      done: ({ outcome, task: after }) =>
        outcome === "started" ? `${name} has started.` : `${name} did not start. ${noteOf(after)}`,
    },
    holds.some(({ kind }) => kind === "milestone") && {
      label: "Mark complete",
      explanation: "The milestone has happened, so the tasks that need it can start.",
      operation: "complete_milestone",
      given: { task },
      done: `${name} is complete.`,
    },
    {
      label: "Set priority",
      explanation: "Work that is already running is not interrupted.",
      operation: "set_priority",
      given: { task },
      current,
      fields: [{ name: "priority", label: "Priority" }],
      done: "The priority is set.",
    },

    {
      label: "Set group",
      explanation: "A group is a label in the list of tasks.",
      operation: "set_group",
      given: { session: task },
      current,
      fields: [{ name: "group", label: "Group", placeholder: "None" }],
      done: "The group is set.",
    },
    {
      label: "Pause",
      explanation: "It stops after its current step and frees its slot. Messages wait for it.",
      operation: "pause_task",
      given: { task },
      fields: [
        { name: "for", label: "For how long", choices: PAUSES },
        REASON,
        { name: "now", label: "Interrupt the current step" },
      ],
      done: `${name} is paused.`,
    },
  ];
}

function agentActions({ id: task, name, state, head }: Task): MenuActions {
  const hasStarted = state !== "queued";
  return [
    {
      label: "Change model",
      explanation: "It carries on in the same session and worktree.",
      operation: "set_task_model",
      given: { task },
      fields: [modelField("profile or profile/model")],
      done: "Its model is changed.",
    },
    hasStarted && {
      label: "Hand off",
      explanation: "A new session, on any engine, takes over with a report from this one.",
      operation: "start_handoff",
      given: { task },
      fields: [modelField()],
      done: "The handoff has begun.",
    },
    hasStarted && {
      label: "Move",
      explanation: "It goes to another machine, with its uncommitted work.",
      operation: "move",
      given: { task },
      fields: [{ name: "machine", label: "Machine", source: "machines" }],
      done: `${name} is moving.`,
    },
    hasStarted && {
      label: "Submit my edits",
      explanation: "What its worktree holds now goes to the gates, with no turn of its agent.",
      operation: "submit_task",
      given: { task },
      done: "Its worktree is submitted.",
    },
    head !== null && {
      label: "Review again",
      explanation: "A fresh reviewer judges the current commit.",
      operation: "review",
      given: { target: task, fresh: true },
      done: "A new review is asked for.",
    },
    hasStarted && {
      label: "Start a final review",
      explanation: "A fresh, read-only agent judges the whole task, and its agent gets the result.",
      operation: "start_final_review",
      given: { task },
      fields: [modelField()],
      done: "The final review has begun.",
    },
  ];
}

export function openActions(current: Task, mayApprove: boolean): MenuActions {
  const { id: task, name, head, state } = current;
  return [
    ...queueActions(current),
    ...agentActions(current),
    mayApprove && head !== null && signOffAction(task, head),
    mayApprove && state !== "queued" && finishAction(current),
    {
      label: "Drop",
      explanation: "Its agent stops and its pull request closes. Its work is kept under a ref.",
      operation: "drop",
      given: { task },
      fields: [REASON],
      done: `${name} is dropped.`,
    },
  ];
}

export function endedActions({ id: task, name, state, archived, reverted_by }: Task): MenuActions {
  return [
    state === "merged" &&
      reverted_by === null && {
        label: "Revert",
        explanation: "A new task undoes this merge, and goes through the gates like any other.",
        operation: "revert",
        given: { task },
        fields: [{ ...REASON, emptyMeans: undefined }],
        done: `A new task reverts ${name}.`,
        link: (made) => `/tasks/${made.task.id}`,
      },
    state !== "merged" && {
      label: "Bring back",
      explanation: "It returns with its session and its work.",
      operation: "resurrect",
      given: { session: task },
      fields: [REASON],
      done: `${name} is back.`,
    },
    !archived && {
      label: "Archive",
      explanation: "It leaves the lists. Nothing is deleted.",
      operation: "archive",
      given: { session: task },
      done: `${name} is archived.`,
    },
  ];
}
