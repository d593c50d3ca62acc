import * as z from "zod";
import { listOf, ProjectRef, pageSize, Reference, SeenCommit, TaskRef, text } from "../fields.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { CONTRIBUTORS, MERGERS, OBSERVERS } from "../roles.ts";
import { Finding, GateName, Landing, Line, Task } from "../views/tasks.ts";

const OneTask = z.object({ task: Task });
const TaskOrPull = Reference.describe("A task, or a pull request: #N, !N, owner/repo#N or its URL");
const ARMERS = [...MERGERS, "trusted_client"] as const;

export const review = operation({
  name: "review",
  summary: "Show the review of a task's head, or start one. `fresh` runs it again.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({ target: TaskOrPull, fresh: z.boolean().optional() }),
  output: z.object({
    task: z.string(),
    sha: z.string().nullable(),
    status: z.enum(["running", "pass", "fail", "error", "off"]),
    findings: z.array(Finding),
  }),
});

export const signOff = operation({
  name: "sign_off",
  summary:
    "Merge a task's current commit once its gates pass. The result says what it waits on, or what failed. To cover later commits too, use `arm`.",
  roles: ARMERS,
  personRoles: ["member"],
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({ task: TaskOrPull, sha: SeenCommit }),
  output: OneTask.extend({
    outcome: z.enum(["merged", "not_yet", "failed"]),
    waiting_on: z.array(z.string()),
    failures: z.array(z.object({ gate: GateName, reason: z.string(), streak: z.number() })),
  }),
});

export const arm = operation({
  name: "arm",
  summary: "Let a task merge by itself whenever all its gates pass.",
  roles: ARMERS,
  personRoles: ["member"],
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: OneTask,
});

export const disarm = operation({
  name: "disarm",
  summary: "Cancel `arm` or `sign_off`.",
  roles: ARMERS,
  personRoles: ["member"],
  effect: "write",
  input: z.strictObject({ task: TaskRef }),
  output: OneTask,
});

export const submitReview = operation({
  name: "submit_review",
  summary:
    "Give your verdict. You must call this before you end. Only a blocking finding fails the commit.",
  roles: ["reviewer"],
  effect: "write",
  input: z.strictObject({
    verdict: z.enum(["pass", "fail"]),
    findings: listOf(Finding).max(LIMITS.findings).optional(),
    choice: z
      .strictObject({ attempt: z.number().int().min(1), reason: text(2_000) })
      .optional()
      .describe("Only when you are asked to choose among attempts"),
  }),
  output: z.object({ verdict: z.enum(["pass", "fail"]) }),
});

export const listLandings = operation({
  name: "list_landings",
  summary: "Show the merge candidates, newest first, and when each ready task should land.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ project: ProjectRef.optional(), limit: pageSize(20) }),
  output: z.object({ landings: z.array(Landing), lines: z.array(Line) }),
});

export const revert = operation({
  name: "revert",
  summary: "Undo a merged task with a new task, which goes through the gates like any other.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({ task: TaskRef, reason: text(2_000).optional() }),
  output: OneTask,
});

export const listFlakyTests = operation({
  name: "list_flaky_tests",
  summary:
    "List the tests that failed and then passed on one commit in the last 30 days, the worst first.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ project: ProjectRef.optional() }),
  output: z.object({
    tests: z.array(
      z.object({
        project: z.string(),
        name: z.string(),
        /** The checks in which it was flaky, of all since the first of those. */
        flakes: z.number(),
        checks: z.number(),
        rate: z.number(),
        last_at: z.number(),
        repair: z.object({ id: z.string(), name: z.string() }).nullable(),
      }),
    ),
  }),
});

export const repairFlakyTest = operation({
  name: "repair_flaky_test",
  summary: "Start a task that repairs a flaky test, or give the one that is open.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({
    project: ProjectRef,
    test: text(LIMITS.test_name_chars).describe("Its name, or a part that only it has"),
  }),
  output: OneTask,
});
