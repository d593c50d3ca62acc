import * as z from "zod";
import { line, Message, Reference, rawText, SeenCommit, TaskRef, text } from "../fields.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, LEAD_ROLES, OBSERVERS, WRITABLE_ROLES } from "../roles.ts";
import { Answer, Ask, HARD_LINES } from "../views/asks.ts";
import { AttachmentIds } from "../views/attachments.ts";

export const listAsks = operation({
  name: "list_asks",
  summary: "List the open questions that only the owner can answer, oldest first.",
  roles: [...OBSERVERS, ...CLIENT_ROLES],
  effect: "read",
  input: z.strictObject({
    all: z
      .boolean()
      .optional()
      .describe("For a named person: also those that they may not approve"),
  }),
  output: z.object({ asks: z.array(Ask) }),
});

export const answerAsk = operation({
  name: "answer_ask",
  summary: "Approve, decline or reply to an ask. An approval holds for the commit it names, once.",
  roles: ["owner", "maintainer", "trusted_client"],
  personRoles: ["member"],
  effect: "write",
  input: z.strictObject({
    ask: Reference.describe("Its id, or a prefix of it"),
    answer: Answer,
    text: Message.optional(),
    attachments: AttachmentIds.optional(),
    sha: SeenCommit,
  }),
  output: z.object({ ask: Ask }),
});

export const askOwner = operation({
  name: "ask_owner",
  summary:
    "Ask the owner what only they can decide, then end your turn: the answer starts your next one. Put related questions in one ask.",
  roles: [...LEAD_ROLES, ...WRITABLE_ROLES, "planner"],
  pausedFor: "nobody",
  rights: { ask_to_merge: ["tech_lead"], ask_again: LEAD_ROLES },
  effect: "write",
  input: z.strictObject({
    title: line(200),
    detail: text(2_000),
    kind: z.enum(["decision", ...HARD_LINES]),
    link: z
      .url({ protocol: /^https?$/ })
      .max(500)
      .optional(),
    task: TaskRef.optional().describe("With `sha`: asks to merge that commit"),
    sha: z
      .string()
      .regex(/^[0-9a-f]{7,40}$/, "must be 7 to 40 hex digits")
      .optional(),
  }),
  output: z.object({ ask: z.string(), next: z.string() }),
});

export const requestPermission = operation({
  name: "request_permission",
  summary: "Turn an engine's permission request into an ask. Repeat the call to learn the answer.",
  roles: WRITABLE_ROLES,
  effect: "write",
  isPlumbing: true,
  input: z.object({ request: line(200), tool: line(200), detail: rawText(2_000) }),
  output: z.object({ decision: z.enum(["pending", "allow", "deny"]), text: z.string().nullable() }),
});
