import * as z from "zod";
import { Hold } from "../holds.ts";
import { SessionRole } from "../jobs/index.ts";
import { Usage } from "../usage.ts";

export const Session = z.object({
  id: z.string(),
  name: z.string(),
  role: SessionRole,
  project: z.string().nullable(),
  task: z.string().nullable(),
  /** The person whose chat or task it is. */
  requested_by: z.string().nullable(),
  status: z.enum(["running", "waiting", "idle", "closed"]),
  holds: z.array(Hold),
  model: z.string().nullable(),
  machine: z.string().nullable(),
  view: z.enum(["chat", "terminal"]),
  /** The live launch. */
  launch: z.string().nullable(),
  pending_messages: z.number(),
  group: z.string().nullable(),
  archived: z.boolean(),
  usage: Usage,
  created_at: z.number(),
  active_at: z.number(),
});
export type Session = z.infer<typeof Session>;
