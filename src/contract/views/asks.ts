import * as z from "zod";
import { Attachment } from "./attachments.ts";

/** Never a lead's own act. */
export const HARD_LINES = ["public", "money", "irreversible", "credentials", "product"] as const;

export const AskKind = z.enum([
  "merge",
  "gate",
  "no_change",
  "unchanged",
  "blocked",
  "push",
  "edits",
  "stuck",
  "dependency",
  "landing",
  "base_red",
  "brake",
  "budget",
  "retries",
  "plan",
  "permission",
  "integration",
  "decision",
  ...HARD_LINES,
]);
export type AskKind = z.infer<typeof AskKind>;

export const Answer = z.enum(["approve", "decline", "reply"]);
export type Answer = z.infer<typeof Answer>;

export const Ask = z.object({
  id: z.string(),
  kind: AskKind,
  task: z.string().nullable(),
  task_name: z.string().nullable(),
  /** The session that asked, if an agent did. */
  session: z.string().nullable(),
  sha: z.string().nullable(),
  title: z.string(),
  detail: z.string(),
  link: z.string().nullable(),
  /** What the task's agent attached to show its work, on an ask about a commit. */
  evidence: z.array(Attachment),
  /** Its task is one of several attempts, and none of them merges until one is chosen. */
  is_choice: z.boolean(),
  /** The answers that the caller may give. */
  answers: z.array(Answer),
  /** False where no agent would read one, so it can only be approved or declined. */
  takes_reply: z.boolean(),
  state: z.enum(["open", "answered", "withdrawn"]),
  answer: Answer.nullable(),
  text: z.string().nullable(),
  answered_by: z.string().nullable(),
  created_at: z.number(),
});
export type Ask = z.infer<typeof Ask>;
