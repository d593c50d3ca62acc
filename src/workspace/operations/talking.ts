import * as operations from "../../contract/operations/index.ts";
import { startSession } from "../../contract/operations/sessions.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import { projectTarget } from "../core/projects/index.ts";
import {
  attachToMessage,
  authorOf,
  claimUploads,
  describeSession,
  type ItemRange,
  itemAsText,
  mergeItems,
  post,
  readErrand,
  refuseFullInbox,
  type Session,
  sessionReply,
  sessions,
  stopLaunch,
  updateSession,
} from "../core/sessions/index.ts";
import { getTask, isOpen, type Task } from "../core/tasks/index.ts";
import {
  amendScope,
  checkRights,
  describeTask,
  pageTasks,
  refuseIfCommitting,
  sessionTarget,
  startChat,
} from "../core/work/index.ts";
import { settleHandoff } from "../features/handoffs/index.ts";
import { cancelBackoff } from "../features/quota/index.ts";
import { callOffWakeup } from "../features/wakeups/index.ts";
import {
  clipStart,
  errandHandler,
  handler,
  inSight,
  record,
  type Tx,
  untrusted,
  withinSight,
  wrongState,
} from "../kernel/index.ts";

/** A session was stopped, archived or deleted by hand, so nothing is to wake it. */
export function cancelWaits(
  tx: Tx,
  session: Session,
  how: "stopped" | "archived" | "deleted",
): void {
  cancelBackoff(
    tx,
    session.id,
    ({ stopped: "user", archived: "archive", deleted: "deleted" } as const)[how],
  );
  callOffWakeup(tx, session, how);
}

const READ_CHARS = 40_000;

function refuseIfClosed(tx: Tx, session: Session): Task | undefined {
  const task = session.task === null ? undefined : getTask(tx, session.task);
  if (task) refuseIfCommitting(task);
  if (task && task.session !== session.id) {
    throw wrongState(`That is not the working session of ${task.name}. Name the task instead.`);
  }
  if (session.state === "closed") {
    throw wrongState(phrase`${session.name} is finished. Use \`resurrect\` to go on with it.`);
  }
  return task;
}

const send = handler(operations.send, {
  target: sessionTarget,
  run(tx, session, { message, attachments, scope_change }) {
    const task = refuseIfClosed(tx, session);
    if (scope_change && !task)
      throw new Refusal(
        "invalid_input",
        `${session.name} is not a task, so it has no scope to change.`,
      );
    if (session.id === tx.caller?.session) {
      throw new Refusal(
        "invalid_input",
        "That is your own session. To keep something, use your memo or a note.",
      );
    }
    refuseFullInbox(tx, session);
    if (scope_change && task) amendScope(tx, task, message);
    post(tx, session.id, { text: message, author: authorOf(tx) });
    attachToMessage(tx, session.id, claimUploads(tx, attachments));
    return sessionReply(session.id);
  },
});

const stop = handler(operations.stop, {
  target: sessionTarget,
  run(tx, session) {
    const task = refuseIfClosed(tx, session);
    if (task?.state === "queued")
      throw wrongState(phrase`${task.name} has not started. Use \`pause_task\` or \`drop\`.`);
    // A task that is at its gates has no turn to end.
    if (task === undefined || task.state === "working") {
      settleHandoff(tx, session);
      stopLaunch(tx, session, "now");
      updateSession(tx, session.id, { is_stopped: true });
      cancelWaits(tx, session, "stopped");
      if (!session.is_stopped)
        record(tx, "session_changed", `${session.name} was stopped.`, {
          task: task?.id,
          session: session.id,
        });
    }
    return sessionReply(session.id);
  },
});

function tailOf({ last_item }: Session, count: number): ItemRange {
  return { from: Math.max(1, last_item - count + 1), to: last_item };
}

const read = errandHandler(operations.read, {
  target: sessionTarget,
  errand: (_tx, session, { lines }) => readErrand(session, tailOf(session, lines)),
  run(tx, session, { lines }, stored) {
    const items = mergeItems(tx, session, tailOf(session, lines), stored);
    const tail = items.flatMap((item) => itemAsText(item).split("\n")).slice(-lines);
    return {
      session: session.id,
      text: untrusted(`output of ${session.name}`, clipStart(tail.join("\n"), READ_CHARS)),
    };
  },
});

function pageOf(
  { last_item }: Session,
  page: { after?: number; before?: number; limit: number },
): ItemRange {
  const end = Math.min(last_item, (page.before ?? Number.POSITIVE_INFINITY) - 1);
  if (page.after === undefined) return { from: Math.max(1, end - page.limit + 1), to: end };
  return { from: page.after + 1, to: Math.min(end, page.after + page.limit) };
}

const readTranscript = errandHandler(operations.readTranscript, {
  target: sessionTarget,
  errand: (_tx, session, page) => readErrand(session, pageOf(session, page)),
  run: (tx, session, page, stored) => ({
    session: session.id,
    items: mergeItems(tx, session, pageOf(session, page), stored),
    total: session.last_item,
  }),
});

const get = handler(operations.getSession, {
  target: sessionTarget,
  run: (tx, session) => ({ session: describeSession(tx, session) }),
});

const list = handler(operations.sessions, {
  target: withinSight,
  run(tx, _, { include_archived, limit }) {
    const open = pageTasks(tx, { state: "open", limit }).page;
    const newest = pageTasks(tx, { includeArchived: include_archived, limit });
    const page = [...open, ...newest.page.filter((task) => !isOpen(task))].slice(0, limit);
    const clause = `WHERE task IS NULL AND (? OR NOT is_archived) AND ${inSight(tx)}
      ORDER BY role != 'lead', active_at DESC LIMIT ?`;
    const chats = sessions.list(tx, clause, Number(include_archived ?? false), limit + 1);
    return {
      tasks: page.map((task) => describeTask(tx, task)),
      sessions: chats.slice(0, limit).map((chat) => describeSession(tx, chat)),
      has_more: newest.next !== null || chats.length > limit,
    };
  },
});

const listChats = handler(operations.listChats, {
  target: withinSight,
  run(tx, _, { archived = false, cursor, limit }) {
    const [at = Number.MAX_SAFE_INTEGER, id = ""] = cursor?.split("-") ?? [];
    const clause = `WHERE task IS NULL AND role = 'chat' AND is_archived = ? AND (active_at, id) < (?, ?)
      AND ${inSight(tx)} ORDER BY active_at DESC, id DESC LIMIT ?`;
    const found = sessions.list(tx, clause, Number(archived), Number(at), id, limit + 1);
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      chats: found.slice(0, limit).map((chat) => describeSession(tx, chat)),
      next_cursor: last ? `${last.active_at}-${last.id}` : null,
    };
  },
});

const handleStartSession = handler(startSession, {
  target: projectTarget,
  run(tx, project, input) {
    checkRights(tx, input.permission_mode);
    return sessionReply(startChat(tx, project, input).id);
  },
});

export const talkingHandlers = [
  handleStartSession,
  send,
  stop,
  read,
  readTranscript,
  get,
  list,
  listChats,
];
