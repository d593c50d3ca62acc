import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { Attachment } from "./views/attachments.ts";

/** One engine-neutral piece of a session, redacted and cut to size by the host. */
export const TranscriptEntry = z.object({
  /** `output` is what a plain command printed; `notice` is Sluice or the engine speaking. */
  kind: z.enum(["user", "assistant", "tool", "tool_result", "output", "notice"]),
  at: z.number(),
  text: z.string().max(LIMITS.transcript_item_chars),
  /** The tool's name, on a call. */
  tool: z.string().max(200).optional(),
  /** Joins a result to its call. */
  call: z.string().max(200).optional(),
  is_error: z.boolean().optional(),
  /** Who wrote a `user` entry. Only the workspace sets it. */
  author: z.string().max(200).optional(),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

/** An entry as stored: `id` rises through the session and never changes. */
export const TranscriptItem = TranscriptEntry.extend({
  id: z.number(),
  launch: z.string(),
  /** The files of a `user` item. */
  attachments: z.array(Attachment).optional(),
});
export type TranscriptItem = z.infer<typeof TranscriptItem>;
