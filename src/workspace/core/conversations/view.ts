import type { Session } from "../../../contract/views/sessions.ts";
import { distinctHolds, holdsOn, type Tx } from "../../kernel/index.ts";
import { getMachine } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { conversationHolds } from "./holds.ts";
import { countPending } from "./inbox.ts";
import { type Conversation, getConversation, hasPending } from "./store.ts";

/** What an idle conversation is waiting for, such as an answer or a wakeup. */
export const awaitedBy = holdsOn<Conversation>();

function statusOf(conversation: Conversation): Session["status"] {
  if (conversation.launch !== null) return "running";
  if (conversation.state === "closed") return "closed";
  return hasPending(conversation) ? "waiting" : "idle";
}

export function describeSession(tx: Tx, conversation: Conversation): Session {
  const { id, name, role, task, model, view, launch, usage, created_at, active_at } = conversation;
  const status = statusOf(conversation);
  const awaited = status === "idle" ? awaitedBy.of(tx, conversation) : [];
  return {
    id,
    name,
    role,
    task,
    status,
    model,
    view,
    launch,
    usage,
    created_at,
    active_at,
    project: conversation.project && getProject(tx, conversation.project).name,
    machine: conversation.machine && getMachine(tx, conversation.machine).name,
    holds: distinctHolds([...conversationHolds(tx, conversation), ...awaited]),
    pending_messages: hasPending(conversation) ? countPending(tx, conversation) : 0,
    group: conversation.heading,
    archived: conversation.is_archived,
  };
}

export function sessionReply(id: string): (tx: Tx) => { session: Session } {
  return (tx) => ({ session: describeSession(tx, getConversation(tx, id)) });
}
