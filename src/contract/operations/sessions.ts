import * as z from "zod";
import {
  Cursor,
  Message,
  Model,
  Name,
  ProjectRef,
  Prompt,
  pageSize,
  SeenCommit,
  SessionRef,
  text,
} from "../fields.ts";
import { PermissionMode } from "../jobs/index.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, MERGERS, OBSERVERS, OPERATORS, PERSON_ROLES } from "../roles.ts";
import { TranscriptItem } from "../transcript.ts";
import { AttachmentIds } from "../views/attachments.ts";
import { Session } from "../views/sessions.ts";
import { Task } from "../views/tasks.ts";

const OneSession = z.object({ session: Session });
const SessionAndTask = z.object({ session: Session.nullable(), task: Task.nullable() });

export const startSession = operation({
  name: "start_session",
  summary: "Start a chat in a project, for a question or research. It merges nothing.",
  roles: OPERATORS,
  isBoundToArea: true,
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({
    project: ProjectRef,
    prompt: Prompt,
    name: Name.optional(),
    view: z.enum(["chat", "terminal"]).optional(),
    model: Model.optional(),
    permission_mode: PermissionMode.optional(),
    read_only: z.boolean().optional(),
  }),
  output: OneSession,
});

export const sessions = operation({
  name: "sessions",
  summary: "List tasks, open ones first, and the chats and leads, with what each is doing.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ include_archived: z.boolean().optional(), limit: pageSize(50) }),
  output: z.object({ tasks: z.array(Task), sessions: z.array(Session), has_more: z.boolean() }),
});

export const listChats = operation({
  name: "list_chats",
  summary: "List the chats that are archived, or else the others, most recently active first.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({
    archived: z.boolean().optional(),
    cursor: Cursor.regex(
      /^\d{1,15}-\w+$/,
      "must come from an earlier page of this list",
    ).optional(),
    limit: pageSize(50),
  }),
  output: z.object({ chats: z.array(Session), next_cursor: z.string().nullable() }),
});

export const getSession = operation({
  name: "get_session",
  summary: "Show one session's status, and what holds it.",
  roles: PERSON_ROLES,
  effect: "read",
  input: z.strictObject({ session: SessionRef }),
  output: OneSession,
});

export const send = operation({
  name: "send",
  summary:
    "Give a task, chat or lead its next prompt. `scope_change` also amends what review expects.",
  roles: [...OPERATORS, ...CLIENT_ROLES],
  effect: "write",
  input: z.strictObject({
    session: SessionRef,
    message: Message,
    attachments: AttachmentIds.optional(),
    scope_change: z.boolean().optional(),
  }),
  output: OneSession,
});

export const read = operation({
  name: "read",
  summary: "Read the last lines of what an agent said and did.",
  roles: [...OBSERVERS, ...CLIENT_ROLES],
  effect: "read",
  input: z.strictObject({ session: SessionRef, lines: pageSize(60, 400) }),
  output: z.object({ session: z.string(), text: z.string() }),
});

export const readTranscript = operation({
  name: "read_transcript",
  summary: "Page through a transcript, oldest first: after an item, before one, or else its end.",
  roles: PERSON_ROLES,
  effect: "read",
  isPlumbing: true,
  input: z.strictObject({
    session: SessionRef,
    after: z.number().int().min(0).optional(),
    before: z.number().int().min(0).optional(),
    limit: pageSize(200, 1_000),
  }),
  /** Item ids run from 1 to `total` with no gaps. A page may be shorter than `limit`. */
  output: z.object({ session: z.string(), items: z.array(TranscriptItem), total: z.number() }),
});

export const stop = operation({
  name: "stop",
  summary: "End the current turn and keep the work. It goes on when it is sent a message.",
  roles: [...OPERATORS, ...CLIENT_ROLES],
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ session: SessionRef }),
  output: OneSession,
});

export const done = operation({
  name: "done",
  summary: "Finish a task or chat. A task's agent is stopped, and its work goes through the gates.",
  roles: MERGERS,
  personRoles: ["member"],
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({ session: SessionRef, sha: SeenCommit }),
  output: SessionAndTask,
});

export const archive = operation({
  name: "archive",
  summary: "Hide an ended task or an idle chat. Nothing is merged or deleted.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ session: SessionRef }),
  output: SessionAndTask,
});

export const resurrect = operation({
  name: "resurrect",
  summary: "Bring back a task or chat that ended without merging, with its session and work.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ session: SessionRef, reason: text(2_000) }),
  output: SessionAndTask,
});

export const setGroup = operation({
  name: "set_group",
  summary: "Put a task or chat under a heading in lists. Null clears it.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ session: SessionRef, group: Name.nullable() }),
  output: SessionAndTask,
});

export const deleteSession = operation({
  name: "delete_session",
  summary: "Delete an archived chat and its transcript for good. Its bookmarks and memories stay.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ session: SessionRef }),
  output: z.object({ deleted: z.string() }),
});
