import * as z from "zod";
import { Done, line, Name, Nothing } from "../fields.ts";
import { operation } from "../operation.ts";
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

export const startNight = operation({
  name: "start_night",
  summary: "Arm all work within bounds. At any bound, starts and merges stop until `end_night`.",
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
  }),
  output: z.object({ night: Night }),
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
