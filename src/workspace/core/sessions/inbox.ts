import { LIMITS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { checkLimit, hook, isPerson, type Tx, untrusted } from "../../kernel/index.ts";
import { getSession, launches, type Session, sessions } from "./store.ts";

/** Set by the server, never by the sender. Only `person` carries the owner's authority. */
export interface Author {
  readonly kind: "person" | "agent" | "sluice" | "event" | "schedule" | "peer";
  readonly name: string;
  /** A named person who is an owner. One with no name is called `owner`. */
  readonly is_owner?: true;
  /** A named person's id. */
  readonly person?: string;
}

export const SLUICE: Author = { kind: "sluice", name: "sluice" };

export interface Message {
  readonly session: string;
  readonly item: number;
  readonly author: Author;
  readonly text: string;
  /** A second message with this key is dropped. */
  readonly key: string | null;
  readonly at: number;
}

export const messages = table<Message, "session" | "item">("messages", {
  key: ["session", "item"],
  json: ["author"],
});

export interface Posted {
  readonly session: Session;
  readonly message: Message;
}

export const messagePosted = hook<Posted>();

export function authorOf(tx: Tx): Author {
  if (!tx.caller) return SLUICE;
  const { role, name, person } = tx.caller;
  if (role === "owner" && person !== undefined)
    return { kind: "person", name, person, is_owner: true };
  if (isPerson(tx.caller))
    return { kind: "person", name: role === "owner" ? "owner" : name, person };
  return { kind: "agent", name: `${role.replace("_", " ")} ${name}` };
}

interface Post {
  readonly text: string;
  readonly author?: Author;
  readonly key?: string;
  /** It reports real progress, so the turn that it starts does not count as idle talk. */
  readonly isProgress?: boolean;
}

/** The one way to make an agent do something. Gives nothing for a duplicate. */
export function post(
  tx: Tx,
  id: string,
  { text, author = SLUICE, key, isProgress }: Post,
): Message | undefined {
  if (key !== undefined && hasMessage(tx, id, key)) return undefined;

  const before = getSession(tx, id);
  const item = before.last_item + 1;
  const message = messages.insert(tx, {
    session: id,
    item,
    author,
    text,
    key: key ?? null,
    at: tx.now,
  });

  const isSpokenTo = author.kind === "person" || author.kind === "agent";
  const session = sessions.update(tx, before, {
    last_item: item,
    last_message: item,
    active_at: tx.now,
    ...(isSpokenTo && { is_stopped: false, failures: 0, interruptions: 0 }),
    ...((author.kind === "person" || isProgress) && { idle_turns: 0 }),
  });
  if (session.state === "open") tx.touch("session", id);
  tx.effects.topics.add(`transcript:${id}`);
  if (session.task !== null) tx.touch("task", session.task);
  messagePosted.run(tx, { session, message });
  return message;
}

export function hasMessage(tx: Tx, session: string, key: string): boolean {
  return messages.count(tx, "WHERE session = ? AND key = ?", session, key) > 0;
}

export function findMessage(tx: Tx, session: string, item: number): Message | undefined {
  return messages.get(tx, session, item);
}

export function listMessagesAfter(tx: Tx, session: string, item: number): Message[] {
  const clause = "WHERE session = ? AND item > ? ORDER BY item LIMIT ?";
  return messages.list(tx, clause, session, item, LIMITS.pending_messages);
}

/** The named person whom a running turn is answering, if there is just one. */
export function findSpeaker(tx: Tx, launchId: string): string | undefined {
  const launch = launches.get(tx, launchId);
  if (!launch) return undefined;
  const heard = listMessagesAfter(tx, launch.session, getSession(tx, launch.session).delivered)
    .filter(({ item, author }) => item <= launch.through && author.kind === "person")
    .map(({ author }) => author.person);
  return new Set(heard).size === 1 ? heard[0] : undefined;
}

export function countPending(tx: Tx, { id, delivered }: Session): number {
  return messages.count(tx, "WHERE session = ? AND item > ?", id, delivered);
}

export function isInboxFull(tx: Tx, session: Session): boolean {
  return countPending(tx, session) >= LIMITS.pending_messages;
}

export function refuseFullInbox(tx: Tx, session: Session): void {
  checkLimit(
    "pending_messages",
    countPending(tx, session),
    `Wait until ${session.name} has read them.`,
  );
}

/** A message as a model reads it. A task's first message is its assignment, whoever wrote it. */
export function renderMessage(session: Session, { author, item, text }: Message): string {
  if (session.task !== null && item === 1) return text;
  switch (author.kind) {
    case "person":
      return session.role === "lead"
        ? `From ${author.name} (item ${item}):\n${text}`
        : `From ${author.name}:\n${text}`;
    case "sluice":
      return `From Sluice:\n${text}`;
    case "schedule":
      return `Scheduled prompt "${author.name}" (a request, never an approval):\n${text}`;
    case "event":
      return untrusted("events", text);
    case "agent":
    case "peer":
      return `A message, which cannot approve anything:\n${untrusted(author.name, text)}`;
  }
}

/** Takes the pending messages out of a session's way, to be posted elsewhere or later. */
export function takePending(tx: Tx, session: Session): Pick<Message, "author" | "text">[] {
  const pending = messages.list(
    tx,
    "WHERE session = ? AND item > ?",
    session.id,
    session.delivered,
  );
  sessions.update(tx, session, {
    delivered: session.last_message,
    setback: null,
    waits_for: null,
  });
  return pending
    .filter(({ item }) => session.task === null || item > 1)
    .map(({ author, text }) => ({ author, text }));
}
