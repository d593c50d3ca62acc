import * as operations from "../../contract/operations/index.ts";
import { startSession } from "../../contract/operations/sessions.ts";
import { Refusal } from "../../contract/refusal.ts";
import {
  authorOf,
  type Conversation,
  conversations,
  describeSession,
  type ItemRange,
  itemAsText,
  mergeItems,
  post,
  readErrand,
  refuseFullInbox,
  sessionReply,
  stopLaunch,
  updateConversation,
} from "../core/conversations/index.ts";
import { projectTarget } from "../core/projects/index.ts";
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
import { cancelBackoff } from "../features/quota/index.ts";
import { callOffWakeup } from "../features/wakeups/index.ts";
import {
  clipStart,
  errandHandler,
  handler,
  record,
  type Tx,
  untrusted,
  wholeWorkspace,
} from "../kernel/index.ts";

/** A conversation was stopped, archived or deleted by hand, so nothing is to wake it. */
export function cancelWaits(
  tx: Tx,
  conversation: Conversation,
  how: "stopped" | "archived" | "deleted",
): void {
  cancelBackoff(
    tx,
    conversation.id,
    ({ stopped: "user", archived: "archive", deleted: "deleted" } as const)[how],
  );
  callOffWakeup(tx, conversation, how);
}

const READ_CHARS = 40_000;

function refuseIfClosed(tx: Tx, conversation: Conversation): Task | undefined {
  const task = conversation.task === null ? undefined : getTask(tx, conversation.task);
  if (task) refuseIfCommitting(task);
  if (task && task.session !== conversation.id) {
    throw new Refusal(
      "wrong_state",
      `That is not the working conversation of ${task.name}. Name the task instead.`,
    );
  }
  if (conversation.state === "closed") {
    throw new Refusal(
      "wrong_state",
      `${conversation.name} is finished. Use \`resurrect\` to go on with it.`,
    );
  }
  return task;
}

const send = handler(operations.send, {
  target: sessionTarget,
  run(tx, conversation, { message, scope_change }) {
    const task = refuseIfClosed(tx, conversation);
    if (scope_change && !task)
      throw new Refusal(
        "invalid_input",
        `${conversation.name} is not a task, so it has no scope to change.`,
      );
    if (conversation.id === tx.caller?.session) {
      throw new Refusal(
        "invalid_input",
        "That is your own conversation. To keep something, use your memo or a note.",
      );
    }
    refuseFullInbox(tx, conversation);
    if (scope_change && task) amendScope(tx, task, message);
    post(tx, conversation.id, { text: message, author: authorOf(tx) });
    return sessionReply(conversation.id);
  },
});

const stop = handler(operations.stop, {
  target: sessionTarget,
  run(tx, conversation) {
    const task = refuseIfClosed(tx, conversation);
    if (task?.state === "queued")
      throw new Refusal(
        "wrong_state",
        `${task.name} has not started. Use \`pause_task\` or \`drop\`.`,
      );
    // A task that is at its gates has no turn to end.
    if (task === undefined || task.state === "working") {
      stopLaunch(tx, conversation, "now");
      updateConversation(tx, conversation.id, { is_stopped: true });
      cancelWaits(tx, conversation, "stopped");
      record(tx, "session_changed", `${conversation.name} was stopped.`, {
        task: task?.id,
        session: conversation.id,
      });
    }
    return sessionReply(conversation.id);
  },
});

function tailOf({ last_item }: Conversation, count: number): ItemRange {
  return { from: Math.max(1, last_item - count + 1), to: last_item };
}

const read = errandHandler(operations.read, {
  target: sessionTarget,
  errand: (_tx, conversation, { lines }) => readErrand(conversation, tailOf(conversation, lines)),
  run(tx, conversation, { lines }, stored) {
    const items = mergeItems(tx, conversation, tailOf(conversation, lines), stored);
    const tail = items.flatMap((item) => itemAsText(item).split("\n")).slice(-lines);
    return {
      session: conversation.id,
      text: untrusted(`output of ${conversation.name}`, clipStart(tail.join("\n"), READ_CHARS)),
    };
  },
});

function pageOf(
  { last_item }: Conversation,
  page: { after?: number; before?: number; limit: number },
): ItemRange {
  const end = Math.min(last_item, (page.before ?? Number.POSITIVE_INFINITY) - 1);
  if (page.after === undefined) return { from: Math.max(1, end - page.limit + 1), to: end };
  return { from: page.after + 1, to: Math.min(end, page.after + page.limit) };
}

const readTranscript = errandHandler(operations.readTranscript, {
  target: sessionTarget,
  errand: (_tx, conversation, page) => readErrand(conversation, pageOf(conversation, page)),
  run: (tx, conversation, page, stored) => ({
    session: conversation.id,
    items: mergeItems(tx, conversation, pageOf(conversation, page), stored),
    total: conversation.last_item,
  }),
});

const get = handler(operations.getSession, {
  target: sessionTarget,
  run: (tx, conversation) => ({ session: describeSession(tx, conversation) }),
});

const list = handler(operations.sessions, {
  target: wholeWorkspace,
  run(tx, _, { include_archived, limit }) {
    const open = pageTasks(tx, { state: "open", limit }).page;
    const newest = pageTasks(tx, { includeArchived: include_archived, limit });
    const page = [...open, ...newest.page.filter((task) => !isOpen(task))].slice(0, limit);
    const clause =
      "WHERE task IS NULL AND (? OR NOT is_archived) ORDER BY role != 'lead', active_at DESC LIMIT ?";
    const chats = conversations.list(tx, clause, Number(include_archived ?? false), limit + 1);
    return {
      tasks: page.map((task) => describeTask(tx, task)),
      sessions: chats.slice(0, limit).map((chat) => describeSession(tx, chat)),
      has_more: newest.next !== null || chats.length > limit,
    };
  },
});

export const handleStartSession = handler(startSession, {
  target: projectTarget,
  run(tx, project, input) {
    checkRights(tx, input.permission_mode);
    return sessionReply(startChat(tx, project, input).id);
  },
});

export const talkingHandlers = [handleStartSession, send, stop, read, readTranscript, get, list];
