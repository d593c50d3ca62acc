import type { Model } from "../../../contract/fields.ts";
import type { PermissionMode } from "../../../contract/jobs/index.ts";
import { paragraphs, record, type Tx } from "../../kernel/index.ts";
import { listSessionAsks, withdrawAsk } from "../asks/index.ts";
import { getProject, modelFor, type Project } from "../projects/index.ts";
import {
  type Author,
  authorOf,
  closeSession,
  createSession,
  post,
  type Session,
  sharedRules,
} from "../sessions/index.ts";
import { admitStart } from "./brakes.ts";
import { nameFromPrompt } from "./creation.ts";
import { callingRequester } from "./requesters.ts";

interface NewChat {
  readonly prompt: string;
  readonly name?: string;
  readonly view?: "chat" | "terminal";
  readonly model?: Model;
  readonly permission_mode?: PermissionMode;
  readonly read_only?: boolean;
  readonly author?: Author;
  /** What a brake calls it, if its name differs from one try to the next. */
  readonly startsAs?: string;
}

export function startChat(tx: Tx, project: Project, chat: NewChat): Session {
  const { prompt, view, permission_mode } = chat;
  const name = chat.name ?? nameFromPrompt(prompt);
  admitStart(tx, chat.startsAs ?? name);

  const id = tx.newId();
  const restricted = permission_mode === "plan" ? "planner" : "chat";
  const session = createSession(tx, {
    id,
    name,
    view,
    permission_mode,
    role: "chat",
    access: chat.read_only ? "reader" : restricted,
    project: project.id,
    requested_by: callingRequester(tx),
    place: { kind: "folder", folder: id },
    model: modelFor(chat.model, "implement"),
  });
  post(tx, id, { text: prompt, author: chat.author ?? authorOf(tx) });
  record(tx, "session_changed", `The chat ${name} started in ${project.name}.`, { session: id });
  return session;
}

export function chatBrief(tx: Tx, session: Session): string | undefined {
  if (session.role !== "chat" || session.project === null) return undefined;
  const { name, base } = getProject(tx, session.project);
  return paragraphs(
    `You are in a chat about the project ${name}, run by Sluice. This folder is a clone of ${base} for you alone, and nothing in it is ever merged.`,
    session.access === "chat" &&
      "To get a change merged, call `start_task` with a complete prompt.",
    sharedRules(session),
  );
}

export function closeChat(tx: Tx, chat: Session): void {
  closeSession(tx, chat.id);
  for (const ask of listSessionAsks(tx, chat.id)) withdrawAsk(tx, ask);
}
