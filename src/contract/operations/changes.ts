import * as z from "zod";
import { line, TaskRef, text } from "../fields.ts";
import { Pending } from "../holds.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, CONTRIBUTORS, MERGERS, OBSERVERS } from "../roles.ts";
import { ChangeMessage, Task } from "../views/tasks.ts";

const OneTask = z.object({ task: Task });
const Body = z.union([text(8_000), z.string().trim().max(0)]);

export const describeChange = operation({
  name: "describe_change",
  summary:
    "Set the message with which a task's change lands, and its pull request's text. Write it in the repository's own style.",
  roles: [...CONTRIBUTORS, "tech_lead", "worker"],
  effect: "write",
  input: z.strictObject({
    task: TaskRef.optional(),
    title: line(200).describe("The commit's first line, and the pull request's title"),
    body: Body.optional(),
    pull_body: Body.optional().describe(
      "For the pull request alone, as its template asks. Default: `body`",
    ),
  }),
  output: z.object({ message: ChangeMessage }),
});

export const submitTask = operation({
  name: "submit_task",
  summary: "Send what a task's worktree holds now through the gates, with no turn of its agent.",
  roles: CONTRIBUTORS,
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: OneTask,
});

export const startPreview = operation({
  name: "start_preview",
  summary:
    "Start the app of a task's newest commit on its machine, and give its address there. It stops when idle.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: z.union([
    z.object({
      sha: z.string(),
      machine: z.string(),
      /** Null if it did not start. `log` then says why. */
      url: z.string().nullable(),
      log: z.string(),
    }),
    Pending,
  ]),
});

export const stopPreview = operation({
  name: "stop_preview",
  summary: "Stop a task's preview.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: z.union([z.object({ ok: z.literal(true) }), Pending]),
});

export const listAttempts = operation({
  name: "list_attempts",
  summary:
    "Compare the attempts at a task: gates, size and cost. A task that is tried once has none.",
  roles: [...OBSERVERS, ...CLIENT_ROLES],
  effect: "read",
  input: z.strictObject({ task: TaskRef }),
  output: z.object({
    attempts: z.array(
      z.object({
        task: Task,
        model: z.string().nullable(),
        /** Null until it has submitted a commit. */
        size: z
          .object({ files: z.number(), lines_added: z.number(), lines_removed: z.number() })
          .nullable(),
        summary: z.string(),
        /** Why it was chosen, if it was. */
        chosen_for: z.string().nullable(),
      }),
    ),
  }),
});

export const chooseAttempt = operation({
  name: "choose_attempt",
  summary: "Choose the one attempt that may merge. The others are dropped, with their work kept.",
  roles: MERGERS,
  personRoles: ["member"],
  effect: "write",
  input: z.strictObject({ task: TaskRef, reason: text(2_000).optional() }),
  output: OneTask,
});
