import * as z from "zod";
import {
  Cursor,
  InnerGlob,
  line,
  listOf,
  Message,
  Model,
  Name,
  Priority,
  ProjectRef,
  Prompt,
  pageSize,
  Reference,
  SessionRef,
  TaskRef,
  text,
} from "../fields.ts";
import { Branch, Sha } from "../ids.ts";
import { PermissionMode } from "../jobs/index.ts";
import { operation } from "../operation.ts";
import {
  CLIENT_ROLES,
  CONTRIBUTORS,
  MERGERS,
  OBSERVERS,
  OPERATORS,
  WRITABLE_ROLES,
} from "../roles.ts";
import { AttachmentIds } from "../views/attachments.ts";
import { Task, TaskDetails, TaskState } from "../views/tasks.ts";

const OneTask = z.object({ task: Task });
const READERS = [...OBSERVERS, ...CLIENT_ROLES, ...WRITABLE_ROLES, "planner", "reader"] as const;

export const startTask = operation({
  name: "start_task",
  summary:
    "Queue a piece of work. An agent does it in its own worktree, and it merges only when its gates pass. The agent sees only the prompt, so make it complete.",
  roles: [...OPERATORS, ...CLIENT_ROLES, ...WRITABLE_ROLES],
  isBoundToArea: true,
  pausedFor: "agents",
  rights: {
    use_checkout: ["owner"],
    skip_plan_reason: [...CONTRIBUTORS, ...CLIENT_ROLES, ...WRITABLE_ROLES],
  },
  effect: "write",
  input: z.strictObject({
    project: ProjectRef,
    prompt: Prompt,
    attachments: AttachmentIds.optional(),
    name: Name.optional(),
    description: text(2_000).optional(),
    base: Branch.optional(),
    branch: Branch.optional(),
    scope: listOf(InnerGlob).optional().describe("Globs of the files that it may change"),
    needs: listOf(TaskRef).optional().describe("Tasks that must merge first"),
    after: TaskRef.optional().describe("A task that must end first, or `any` running one"),
    priority: Priority.optional(),
    machine: Name.optional().describe("A machine's name or label, `mac` or `any`"),
    now: z.boolean().optional().describe("Ignore the running limit; needs now_reason"),
    now_reason: text(300).optional(),
    model: Model.optional(),
    attempts: z
      .array(line(200))
      .min(2)
      .max(5)
      .optional()
      .describe("Models that each try it. At most one attempt merges"),
    from: Sha.optional().describe(
      "Start from this commit of the project's checkout, which becomes part of the change",
    ),
    reasoning_effort: z.enum(["low", "medium", "high", "xhigh", "max"]).optional(),
    permission_mode: PermissionMode.optional(),
    view: z.enum(["chat", "terminal"]).optional(),
    plan: z.boolean().optional().describe("Have the plan model write a plan first"),
    plan_only: z.boolean().optional().describe("Plan, then wait for approve_plan"),
    plan_reason: text(200).min(3).optional(),
    items: listOf(line(500)).optional().describe("Its first checklist items"),
    acceptance_criteria: listOf(line(500)).optional(),
    auto_loop: z.boolean().optional().describe("Groom a checklist, then do one item a launch"),
    auto_loop_session_mode: z.enum(["per_task", "continuous"]).optional(),
    prove: z
      .boolean()
      .optional()
      .describe("It must add a test that fails without its change, as a bug fix should"),
    skip_setup: z.boolean().optional(),
    pr_url: Reference.optional().describe("Start from this open pull request"),
  }),
  output: OneTask.extend({ notes: z.array(z.string()), attempts: z.array(Task).optional() }),
});

export const getTask = operation({
  name: "get_task",
  summary: "Show a task's state, its gates, and in `holds` every reason that it is not moving.",
  roles: READERS,
  effect: "read",
  input: z.strictObject({ task: TaskRef }),
  output: OneTask,
});

export const getTaskDetails = operation({
  name: "get_task_details",
  summary: "Show a task in full: prompt, gates for each commit, launches and receipt. It is long.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ task: TaskRef }),
  output: TaskDetails,
});

export const listTasks = operation({
  name: "list_tasks",
  summary:
    "List tasks, newest first; the `queued` ones come in queue order. `open` is any not ended.",
  roles: READERS,
  effect: "read",
  input: z.strictObject({
    state: z.enum([...TaskState.options, "open"]).optional(),
    project: ProjectRef.optional(),
    include_archived: z.boolean().optional(),
    limit: pageSize(50),
    cursor: Cursor.optional(),
  }),
  output: z.object({ tasks: z.array(Task), next_cursor: z.string().nullable() }),
});

export const drop = operation({
  name: "drop",
  summary:
    "Give a task up. Its agent stops, its pull request closes, and its work is kept under a ref.",
  roles: [...OPERATORS, ...CLIENT_ROLES],
  isBoundToArea: true,
  rights: { overrule: ["owner", "maintainer"] },
  effect: "destructive",
  input: z.strictObject({ task: TaskRef, reason: text(2_000) }),
  output: OneTask,
});

export const setPriority = operation({
  name: "set_priority",
  summary: "Move a task up or down the queue. Work already running is not interrupted.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ task: TaskRef, priority: Priority }),
  output: OneTask,
});

export const setNeeds = operation({
  name: "set_needs",
  summary: "Replace the tasks that a queued task needs merged first.",
  roles: [...CONTRIBUTORS, "tech_lead"],
  effect: "write",
  input: z.strictObject({ task: TaskRef, needs: listOf(TaskRef) }),
  output: OneTask,
});

export const removeNeed = operation({
  name: "remove_need",
  summary: "Let a queued task stop waiting for one other task, whether by `needs` or by `after`.",
  roles: [...CONTRIBUTORS, "tech_lead"],
  effect: "write",
  input: z.strictObject({ task: TaskRef, need: TaskRef }),
  output: OneTask,
});

export const startNow = operation({
  name: "start_now",
  summary:
    "Start a queued task past the running limit, machine load and `after`, and log that. If anything else holds it, nothing changes.",
  roles: MERGERS,
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({ task: TaskRef, reason: text(300) }),
  output: OneTask.extend({ outcome: z.enum(["started", "held", "failed"]) }),
});

export const setTaskModel = operation({
  name: "set_task_model",
  summary:
    "Carry a task on with another model, between turns, in the same worktree. A paused one resumes.",
  roles: OPERATORS,
  isBoundToArea: true,
  rights: { overrule: ["owner", "maintainer"] },
  effect: "write",
  input: z.strictObject({ task: TaskRef, model: Model, message: Message.optional() }),
  output: OneTask,
});

export const pauseTask = operation({
  name: "pause_task",
  summary: "Pause a task after its current step, and free its slot. Messages wait for it.",
  roles: OPERATORS,
  isBoundToArea: true,
  rights: { overrule: ["owner", "maintainer"] },
  effect: "write",
  input: z.strictObject({
    task: TaskRef,
    for: z.enum(["1h", "2h", "tomorrow", "until_resumed"]),
    reason: text(300),
    now: z.boolean().optional().describe("Interrupt the step"),
  }),
  output: OneTask,
});

export const resumeTask = operation({
  name: "resume_task",
  summary: "Resume a paused task now, past the running limit.",
  roles: OPERATORS,
  isBoundToArea: true,
  rights: { overrule: ["owner", "maintainer"] },
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: OneTask,
});

export const move = operation({
  name: "move",
  summary: "Move a task, with its uncommitted work, to another machine. `here` is its first one.",
  roles: MERGERS,
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({ task: TaskRef, machine: line(200) }),
  output: OneTask,
});

export const setStatusLine = operation({
  name: "set_status_line",
  summary: "Say in one line what you are doing, for the owner's task list. Empty clears it.",
  roles: ["worker"],
  effect: "write",
  input: z.strictObject({ text: z.union([line(200), z.string().trim().max(0)]) }),
  output: z.object({ status_line: z.string().nullable() }),
});

export const completeMilestone = operation({
  name: "complete_milestone",
  summary: "Say that a milestone, such as a deploy that a plan's piece waits for, has happened.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({ task: SessionRef }),
  output: OneTask,
});
