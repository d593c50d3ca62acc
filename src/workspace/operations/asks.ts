import { LIMITS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import type { Answer, Ask as AskView } from "../../contract/views/asks.ts";
import { short } from "../../contract/words.ts";
import {
  type Ask,
  asks,
  findAsk,
  listSessionAsks,
  raiseAsk,
  shownKind,
  takesReply,
} from "../core/asks/index.ts";
import {
  attachToMessage,
  claimUploads,
  getSession,
  listEvidence,
  listTaskSessions,
  type Session,
  sessions,
  type Upload,
} from "../core/sessions/index.ts";
import { getTask } from "../core/tasks/index.ts";
import {
  answersOpenTo,
  listOwnAsks,
  listVisibleAsks,
  ownSessionTarget,
  projectOfWork,
  refuseIfCommitting,
  refuseIfEnded,
  requireTask,
  whyNoApproval,
} from "../core/work/index.ts";
import { isUnchosen } from "../features/attempts/index.ts";
import {
  callerOf,
  checkLimit,
  handler,
  HAS_ID_PREFIX,
  hasRight,
  idPrefix,
  onlyMatch,
  sees,
  type Tx,
  withinSight,
  wrongState,
} from "../kernel/index.ts";
import { settleAsk } from "../pipeline/answers.ts";

function describeAsk(tx: Tx, ask: Ask): AskView {
  const { key: _key, waives: _waives, subject: _subject, project: _project, ...shown } = ask;
  return {
    ...shown,
    kind: shownKind(ask),
    is_choice: ask.kind === "merge" && ask.task !== null && isUnchosen(tx, ask.task),
    answers: ask.state === "open" ? answersOpenTo(tx, callerOf(tx), ask) : [],
    takes_reply: takesReply(ask),
    evidence: ask.task !== null && ask.sha !== null ? listEvidence(tx, ask.task) : [],
    task_name: ask.task && getTask(tx, ask.task).name,
  };
}

const list = handler(operations.listAsks, {
  target: withinSight,
  run: (tx, _, { all }) => ({
    asks: (all ? listVisibleAsks : listOwnAsks)(tx)
      .slice(0, LIMITS.open_asks_listed)
      .map((ask) => describeAsk(tx, ask)),
  }),
});

/** The sessions that an answer may speak to. */
function listReaders(tx: Tx, { session, task }: Ask): Session[] {
  if (session !== null) return sessions.list(tx, "WHERE id = ?", session);
  return task === null ? [] : listTaskSessions(tx, task);
}

/** Each kind of ask chooses who reads its reply, so the files follow the message that it posted. */
function attachToReply(tx: Tx, before: readonly Session[], files: readonly Upload[]): void {
  if (files.length === 0) return;
  const reader = before.find(
    ({ id, last_message }) => getSession(tx, id).last_message > last_message,
  );
  if (!reader)
    throw wrongState(
      "No agent would get files with this answer. Leave them out, and send them to a task.",
    );
  attachToMessage(tx, reader.id, files);
}

function refuseUnlessAnswerer(tx: Tx, ask: Ask, given: Answer): void {
  const caller = callerOf(tx);
  if (answersOpenTo(tx, caller, ask).length === 0)
    throw new Refusal("forbidden", "That ask is not yours to answer. An owner can answer any.");
  const reason = given === "approve" ? whyNoApproval(tx, caller, ask) : undefined;
  if (reason !== undefined) throw new Refusal("forbidden", reason);
}

const answer = handler(operations.answerAsk, {
  target(tx, input) {
    const value = onlyMatch(
      input.ask,
      asks
        .list(tx, `WHERE ${HAS_ID_PREFIX} LIMIT 11`, idPrefix(input.ask))
        .filter((ask) => sees(tx, projectOfWork(tx, ask))),
      {
        noun: "ask",
        code: "ask_not_found",
        advice: phrase`\`list_asks\` shows the open ones.`,
        describe: ({ id, title }) => `${title} (${id})`,
      },
    );
    return { value, task: value.task, project: projectOfWork(tx, value) };
  },
  run(tx, ask, input) {
    refuseUnlessAnswerer(tx, ask, input.answer);
    if (ask.state !== "open") {
      const fate =
        ask.state === "answered" ? `was answered with ${ask.answer}` : "no longer applies";
      throw new Refusal("ask_closed", phrase`That ask ${fate}. \`list_asks\` shows the open ones.`);
    }
    if (input.answer === "reply" && !takesReply(ask))
      throw wrongState("No agent would read a reply to this ask. Approve or decline it.");
    if (input.answer === "reply" && input.text === undefined)
      throw new Refusal("invalid_input", phrase`A \`reply\` needs \`text\`.`);
    if (input.sha !== undefined && ask.sha !== null && !ask.sha.startsWith(input.sha)) {
      throw new Refusal(
        "stale_revision",
        `The ask is now about ${short(ask.sha)}, a newer commit. Look at that one first.`,
      );
    }
    const task = ask.task === null ? undefined : getTask(tx, ask.task);
    if (task?.is_committing) refuseIfCommitting(task);
    const files = claimUploads(tx, input.attachments);
    const readers = listReaders(tx, ask);
    const answered = settleAsk(tx, ask, input.answer, input.text ?? null);
    attachToReply(tx, readers, files);
    return { ask: describeAsk(tx, answered) };
  },
});

function commitToMerge(
  tx: Tx,
  reference: string | undefined,
  sha: string | undefined,
): { task: string; sha: string } | undefined {
  if (reference === undefined && sha === undefined) return undefined;
  if (!hasRight(tx, "ask_to_merge")) {
    throw new Refusal(
      "forbidden",
      phrase`Only the Tech lead may ask for a merge. Leave \`task\` and \`sha\` out, or \`send\` to the Tech lead.`,
    );
  }
  if (reference === undefined || sha === undefined)
    throw new Refusal("invalid_input", phrase`Give both \`task\` and \`sha\`, or neither.`);
  const task = requireTask(tx, reference);
  refuseIfEnded(task);
  if (!task.published?.startsWith(sha)) {
    throw new Refusal(
      "stale_revision",
      phrase`${sha} is not the head of ${task.name}. Read it again with \`get_task\`.`,
    );
  }
  return { task: task.id, sha: task.published };
}

function refuseTooMany(tx: Tx, asker: Session, key: string): void {
  const { launch } = callerOf(tx);
  const open = listSessionAsks(tx, asker.id).filter(
    (ask) => ask.key !== key && ask.kind !== "permission",
  );
  if (!hasRight(tx, "ask_again") && open.some(({ subject }) => subject === launch)) {
    throw new Refusal(
      "ask_open",
      "You have asked once in this turn. End it: the answer starts your next one.",
    );
  }
  checkLimit("open_asks_per_agent", open.length, "Wait for answers.");
}

const askOwner = handler(operations.askOwner, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, asker, { title, detail, kind, link, ...input }) {
    const merge = commitToMerge(tx, input.task, input.sha);
    const subject = callerOf(tx).launch;
    const key = `asked:${subject}:${tx.ports.sha256(JSON.stringify([title, detail, merge])).slice(0, 16)}`;
    refuseTooMany(tx, asker, key);
    const ask = raiseAsk(tx, {
      key,
      kind,
      link,
      subject,
      title,
      detail,
      session: asker.id,
      task: asker.task,
      ...merge,
    });

    return { ask: ask.id, next: "Do not wait for it. The answer starts a new turn." };
  },
});

const requestPermission = handler(operations.requestPermission, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, asker, { request, tool, detail }) {
    const key = `permission:${callerOf(tx).launch}:${request}`;
    if (!findAsk(tx, key) && listSessionAsks(tx, asker.id).length >= LIMITS.open_asks_per_agent) {
      return { decision: "deny" as const, text: "Too many requests are waiting for the owner." };
    }
    const title = `${asker.name} wants to use ${tool}`;
    const ask = raiseAsk(tx, {
      key,
      kind: "permission",
      title,
      detail,
      session: asker.id,
      task: asker.task,
    });
    if (ask.state === "open") return { decision: "pending" as const, text: null };
    return {
      decision: ask.answer === "approve" ? ("allow" as const) : ("deny" as const),
      text: ask.text,
    };
  },
});

export const askingHandlers = [list, answer, askOwner, requestPermission];
