import * as z from "zod";
import { Done, line, listOf, Name, Nothing, SeenCommit, TaskRef } from "../fields.ts";
import { Hold } from "../holds.ts";
import { operation } from "../operation.ts";
import { PERSON_ROLES } from "../roles.ts";
import { Night } from "../views/settings.ts";

export const pauseWorkspace = operation({
  name: "pause_workspace",
  summary: "Hold queued starts, merges and leads. Running tasks carry on.",
  roles: ["owner"],
  effect: "write",
  input: Nothing,
  output: Done,
});

export const stopAll = operation({
  name: "stop_all",
  summary: "End every launch now, keep all work, and hold everything until `resume_workspace`.",
  roles: ["owner"],
  effect: "write",
  input: Nothing,
  output: z.object({ stopped: z.number() }),
});

export const resumeWorkspace = operation({
  name: "resume_workspace",
  summary: "Lift `pause_workspace` or `stop_all`.",
  roles: ["owner"],
  effect: "write",
  input: Nothing,
  output: Done,
});

const WaitingTask = z.object({ id: z.string(), name: z.string(), sha: z.string() });

export const listWaiting = operation({
  name: "list_waiting",
  summary:
    "List the tasks that have passed their gates and wait only for approval, and in `unasked` every task that waits for a person with no open ask.",
  roles: PERSON_ROLES,
  effect: "read",
  input: Nothing,
  output: z.object({
    tasks: z.array(WaitingTask),
    unasked: z.array(WaitingTask.extend({ sha: z.string().nullable(), hold: Hold })),
  }),
});

export const startNight = operation({
  name: "start_night",
  summary:
    "Arm work within bounds, but not what already waits for your approval. At any bound, starts and merges stop until `end_night`.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    until: z
      .union([
        line(5).regex(/^([01]?\d|2[0-3]):[0-5]\d$/, "must be a time such as 07:00"),
        z.number().max(4e12),
      ])
      .describe("The next such time in the workspace's time zone, or epoch milliseconds"),
    max_merges: z.number().int().min(0).optional(),
    max_cost_usd: z.number().min(0).optional(),
    include_waiting: z
      .union([z.boolean(), listOf(z.strictObject({ task: TaskRef, sha: SeenCommit }))])
      .optional()
      .describe(
        "Also merge the tasks that wait for your approval now: all of them, or those listed",
      ),
  }),
  output: z.object({
    night: Night,
    /** The tasks that waited for approval when it began, and still do. */
    left_waiting: z.array(WaitingTask),
  }),
});

export const endNight = operation({
  name: "end_night",
  summary: "Lift the night's bounds and its arming.",
  roles: ["owner"],
  effect: "write",
  input: Nothing,
  output: z.object({ night: Night.nullable() }),
});

export const acquireMaintenance = operation({
  name: "acquire_maintenance",
  summary: "Take the maintenance lease, if no launch is live, so that nothing starts for an hour.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({ holder: Name }),
  output: z.object({ result: z.enum(["acquired", "conflict", "busy"]) }),
});

export const releaseMaintenance = operation({
  name: "release_maintenance",
  summary: "Give the maintenance lease back. Only its holder can.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({ holder: Name }),
  output: z.object({ released: z.boolean() }),
});
