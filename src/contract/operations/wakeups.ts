import * as z from "zod";
import { Message, SessionRef, text } from "../fields.ts";
import { operation } from "../operation.ts";
import { WRITABLE_ROLES } from "../roles.ts";

export const scheduleWakeup = operation({
  name: "schedule_wakeup",
  summary:
    "End your turn and be resumed with `prompt` in 60 to 21,600 seconds. Use it instead of sleeping. It replaces any earlier wakeup.",
  roles: WRITABLE_ROLES,
  effect: "write",
  input: z.strictObject({
    delay_seconds: z.number(),
    prompt: Message,
    reason: text(300).optional(),
  }),
  output: z.object({ target_at: z.number(), reason: z.string().nullable() }),
});

export const cancelWakeup = operation({
  name: "cancel_wakeup",
  summary: "Remove the pending wakeup, if there is one.",
  roles: ["owner", ...WRITABLE_ROLES],
  effect: "write",
  input: z.strictObject({ session: SessionRef.optional().describe("For the owner") }),
  output: z.object({ cancelled: z.boolean() }),
});
