import { ModelRole } from "../../contract/fields.ts";
import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { redact } from "../../contract/redact.ts";
import { Refusal } from "../../contract/refusal.ts";
import { findTaskAsk } from "../core/asks/index.ts";
import { refuseIfEscalated } from "../core/gates/index.ts";
import { modelFor, requireProject } from "../core/projects/index.ts";
import { authorOf, getSession, post, switchModel } from "../core/sessions/index.ts";
import {
  getTask,
  nameWithin,
  placeOf,
  type Task,
  type TaskChanges,
  updateTask,
} from "../core/tasks/index.ts";
import {
  describeTask,
  edgeHolds,
  endTask,
  forceStart,
  listEdges,
  ownTaskTarget,
  pageTasks,
  refuseIfCommitting,
  refuseIfEnded,
  removeEdge,
  replaceNeeds,
  requireTask,
  taskReply,
  taskTarget,
  withdrawNeedlessAsk,
} from "../core/work/index.ts";
import { resumeIfPaused } from "../features/pauses/index.ts";
import {
  handler,
  hasRight,
  notFound,
  reasonOf,
  record,
  sees,
  type Tx,
  withinSight,
  wrongState,
} from "../kernel/index.ts";

function refuseUnlessQueued(task: Task): void {
  refuseIfEnded(task);
  if (task.state !== "queued") throw wrongState(`${task.name} has already started.`);
}

function change(tx: Tx, task: Task, changes: TaskChanges, what: string): void {
  updateTask(tx, task, changes);
  record(tx, "task_changed", `${task.name}: ${what}.`, { task: task.id });
  tx.touch("task", task.id);
}

const get = handler(operations.getTask, {
  target: taskTarget,
  run: (tx, task) => ({ task: describeTask(tx, task) }),
});

const list = handler(operations.listTasks, {
  target: withinSight,
  run(tx, _, { include_archived, ...input }) {
    const project = input.project && requireProject(tx, input.project).id;
    const { page, next } = pageTasks(tx, { ...input, project, includeArchived: include_archived });
    return { tasks: page.map((task) => describeTask(tx, task)), next_cursor: next };
  },
});

const drop = handler(operations.drop, {
  target: taskTarget,
  run(tx, task, { reason }) {
    refuseIfCommitting(task);
    // The owner may still drop an escalated task whose ask has been answered.
    if (findTaskAsk(tx, task.id, "gate") || !hasRight(tx, "overrule")) refuseIfEscalated(tx, task);
    return taskReply(endTask(tx, task, "dropped", reason));
  },
});

const setPriority = handler(operations.setPriority, {
  target: taskTarget,
  run(tx, task, { priority }) {
    refuseIfEnded(task);
    if (task.priority !== priority) {
      change(tx, task, { priority, place: placeOf({ ...task, priority }) }, `priority ${priority}`);
    }
    return taskReply(task);
  },
});

const setNeeds = handler(operations.setNeeds, {
  target: taskTarget,
  run(tx, task, input) {
    refuseUnlessQueued(task);
    const needs = input.needs.map((reference) => requireTask(tx, reference));
    // What the caller cannot see, they cannot have meant to remove.
    const unseen = listEdges(tx, task.id)
      .filter(({ until }) => until === "merged")
      .map((edge) => getTask(tx, edge.needs))
      .filter(({ project }) => !sees(tx, project));
    if (replaceNeeds(tx, task, [...needs, ...unseen])) change(tx, task, {}, "its needs changed");
    return taskReply(task);
  },
});

const removeNeed = handler(operations.removeNeed, {
  target: taskTarget,
  run(tx, task, input) {
    refuseUnlessQueued(task);
    const needed = requireTask(tx, input.need);
    const edge = listEdges(tx, task.id).find(({ needs }) => needs === needed.id);
    if (!edge)
      throw notFound(
        phrase`${task.name} does not wait for ${needed.name}. \`get_task_details\` lists what it waits for.`,
      );
    if (task.request.part_of === "batch")
      throw wrongState(
        `${task.name} is a packet, whose PROMPT.md says what it needs. Change that, and start a new batch.`,
      );
    if (edge.is_stacked && task.started_at !== null)
      throw wrongState(
        phrase`${task.name} is already built on the branch of ${needed.name}. Let that end, or \`drop\` one of them.`,
      );
    removeEdge(tx, edge);
    withdrawNeedlessAsk(tx, needed.id);
    change(tx, task, {}, `it no longer waits for ${nameWithin(tx, task.project, needed)}`);
    return taskReply(task);
  },
});

const startNow = handler(operations.startNow, {
  target: taskTarget,
  run(tx, task, { reason }) {
    refuseUnlessQueued(task);
    forceStart(tx, task, reason);
    return (after) => {
      const reply = taskReply(task)(after);
      const outcomes = { queued: "held", failed: "failed" } as const;
      const { state } = reply.task;
      return {
        ...reply,
        outcome: state === "queued" || state === "failed" ? outcomes[state] : ("started" as const),
      };
    };
  },
});

const setTaskModel = handler(operations.setTaskModel, {
  target: taskTarget,
  run(tx, task, { model, message }) {
    refuseIfCommitting(task);
    if (task.session === null) throw wrongState(`${task.name} has no agent.`);
    const worker = getSession(tx, task.session);
    if (worker.launch !== null) {
      throw new Refusal(
        "mid_turn",
        phrase`${task.name} is in a turn. Wait for it to end, or \`stop\` it.`,
      );
    }
    const roles = (role: ModelRole) => [
      role,
      modelFor(model, role) ?? modelFor(task.model, role) ?? undefined,
    ];
    const merged = Object.fromEntries(ModelRole.options.map(roles));
    const isNew = ModelRole.options.some(
      (role) => modelFor(merged, role) !== modelFor(task.model, role),
    );
    if (isNew) change(tx, task, { model: merged }, "its model changed");
    switchModel(tx, worker, modelFor(model, "implement") ?? worker.model);
    if (message !== undefined || task.started_at !== null) {
      post(tx, worker.id, { text: message ?? "Carry on with the task.", author: authorOf(tx) });
    }
    resumeIfPaused(tx, getTask(tx, task.id));
    return taskReply(task);
  },
});

const setStatusLine = handler(operations.setStatusLine, {
  target: (tx) => ownTaskTarget(tx, {}),
  run: (tx, task, { text }) => ({
    status_line: updateTask(tx, task, { status_line: redact(text) || null }).status_line,
  }),
});

const completeMilestone = handler(operations.completeMilestone, {
  target: taskTarget,
  run(tx, task) {
    refuseIfEnded(task);
    if (task.kind !== "milestone")
      throw wrongState(phrase`${task.name} is not a milestone. Use \`done\`.`);
    const [unmet] = edgeHolds(tx, task);
    if (unmet) throw wrongState(phrase`${task.name} cannot have happened yet. ${reasonOf(unmet)}`);
    return taskReply(endTask(tx, task, "done", "It was marked complete."));
  },
});

export const taskHandlers = [
  get,
  list,
  drop,
  setPriority,
  setNeeds,
  removeNeed,
  startNow,
  setTaskModel,
  setStatusLine,
  completeMilestone,
];
