import type { Session as SessionView } from "../../../contract/views/sessions.ts";
import { distinctHolds, findPerson, holdsOn, type Tx } from "../../kernel/index.ts";
import { getMachine } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { findTask } from "../tasks/index.ts";
import { sessionHolds } from "./holds.ts";
import { countPending } from "./inbox.ts";
import { getSession, hasPending, type Session } from "./store.ts";

/** What an idle session is waiting for, such as an answer or a wakeup. */
export const awaitedBy = holdsOn<Session>();

function statusOf(session: Session): SessionView["status"] {
  if (session.launch !== null) return "running";
  if (session.state === "closed") return "closed";
  return hasPending(session) ? "waiting" : "idle";
}

export function describeSession(tx: Tx, session: Session): SessionView {
  const { id, name, role, task, model, view, launch, usage, created_at, active_at } = session;
  const status = statusOf(session);
  const awaited = status === "idle" ? awaitedBy.of(tx, session) : [];
  const { requested_by: requester } = findTask(tx, task ?? "") ?? session;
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
    project: session.project && getProject(tx, session.project).name,
    requested_by: findPerson(tx, requester)?.name ?? null,
    machine: session.machine && getMachine(tx, session.machine).name,
    holds: distinctHolds([...sessionHolds(tx, session), ...awaited]),
    pending_messages: hasPending(session) ? countPending(tx, session) : 0,
    group: session.heading,
    archived: session.is_archived,
  };
}

export function sessionReply(id: string): (tx: Tx) => { session: SessionView } {
  return (tx) => ({ session: describeSession(tx, getSession(tx, id)) });
}
