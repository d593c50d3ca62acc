import * as z from "zod";
import { Done, line, ProjectRef, Reference } from "../fields.ts";
import { Pending } from "../holds.ts";
import { Branch } from "../ids.ts";
import { PacketProgress } from "../jobs/index.ts";
import { operation } from "../operation.ts";
import { MERGERS } from "../roles.ts";
import { Batch, BatchPlan, BatchSummary } from "../views/batches.ts";
import { Task } from "../views/tasks.ts";

const project = ProjectRef.optional().describe("May be left out where there is only one");
const target = line(8_000).describe("`all`, area names, folders or PROMPT.md paths, by spaces");
const FOLLOWERS = [...MERGERS, "member", "viewer"] as const;
const OneBatch = z.object({ batch: Batch });

export const orchPlan = operation({
  name: "orch_plan",
  summary: "Read task packets from the base and show their waves and schedule. It starts nothing.",
  roles: MERGERS,
  effect: "read",
  input: z.strictObject({
    project,
    target,
    call_id: Reference.optional().describe(
      "Any text that is new for this call and the same in its repeats, so that it never gets an earlier call's answer",
    ),
  }),
  output: z.union([BatchPlan, Pending]),
});

export const orchStart = operation({
  name: "orch_start",
  summary: "Run task packets as a batch on a branch of its own. Follow it with `orch_status`.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({
    project,
    target,
    packets: z
      .array(Reference)
      .optional()
      .describe("The ids that the plan showed. If the base now holds others, nothing starts"),
  }),
  output: OneBatch,
});

export const orchStatus = operation({
  name: "orch_status",
  summary: "Show a project's newest batch: phase, wave, packets, errors and what to do next.",
  roles: FOLLOWERS,
  effect: "read",
  input: z.strictObject({
    project,
    batch: Reference.optional().describe("The id of an earlier batch, to show instead"),
  }),
  output: OneBatch,
});

export const listBatches = operation({
  name: "list_batches",
  summary: "List a project's latest 50 batches, newest first.",
  roles: FOLLOWERS,
  effect: "read",
  input: z.strictObject({ project }),
  output: z.object({ batches: z.array(BatchSummary) }),
});

export const orchPause = operation({
  name: "orch_pause",
  summary: "Let the running packets finish, and start no more.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({ project }),
  output: OneBatch,
});

export const orchResume = operation({
  name: "orch_resume",
  summary: "Continue a paused batch and rerun its failed packets. A stopped one needs `force`.",
  roles: MERGERS,
  rights: { act_unasked: ["owner", "maintainer"] },
  effect: "write",
  input: z.strictObject({ project, force: z.boolean().optional() }),
  output: OneBatch,
});

export const orchAbort = operation({
  name: "orch_abort",
  summary: "Stop a batch, after a grace period unless `hard`. Worktrees and branches stay.",
  roles: MERGERS,
  rights: { act_unasked: ["owner", "maintainer"] },
  effect: "destructive",
  input: z.strictObject({ project, hard: z.boolean().optional() }),
  output: OneBatch,
});

export const orchIntegrate = operation({
  name: "orch_integrate",
  summary: "Take a completed batch's branch through the gates to the base.",
  roles: MERGERS,
  effect: "write",
  input: z.strictObject({
    project,
    mode: z.enum(["fast-forward", "merge", "pr"]).optional(),
    force: z.boolean().optional(),
    branch: Branch.optional().describe("The branch of an earlier batch"),
  }),
  output: z.union([OneBatch.extend({ task: Task, warnings: z.array(z.string()) }), Pending]),
});

export const reviewStep = operation({
  name: "review_step",
  summary:
    "Have a packet's step reviewed: its plan before you write it, or its code after you commit. On `pending`, end your turn; the verdict starts your next.",
  roles: ["worker"],
  effect: "write",
  input: z.strictObject({
    step: z.number().int().min(0),
    type: z.enum(["plan", "code"]),
    baseline: Reference.optional().describe("The commit before this step"),
  }),
  output: z.object({
    verdict: z.enum(["pending", "approve", "revise", "rethink", "unavailable"]),
    next: z.string(),
  }),
});

export const reportPacket = operation({
  name: "report_packet",
  summary: "Report a packet's step and ticked boxes. The host calls it when STATUS.md changes.",
  roles: ["worker"],
  effect: "write",
  isPlumbing: true,
  input: z.strictObject(PacketProgress.shape),
  output: Done,
});
