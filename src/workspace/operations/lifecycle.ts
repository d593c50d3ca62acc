import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import { listSessionAsks, withdrawAsk } from "../core/asks/index.ts";
import { caseOf, gatesWith, judge, resetGuards, signOff } from "../core/gates/index.ts";
import { getProject } from "../core/projects/index.ts";
import {
  deleteSession,
  describeSession,
  getSession,
  isIdle,
  reopenSession,
  type Session,
  stopLaunch,
  updateSession,
} from "../core/sessions/index.ts";
import {
  findOpenTask,
  getTask,
  isOpen,
  isSubmitted,
  type Task,
  updateTask,
} from "../core/tasks/index.ts";
import {
  type Addressee,
  addresseeTarget,
  admitStart,
  closeChat,
  describeTask,
  endTask,
  isReplacedRevert,
  refuseIfEnded,
  refuseIfMovedOn,
  requestCollection,
  reviveTask,
  sessionTarget,
} from "../core/work/index.ts";
import { refuseIfDecided } from "../features/attempts/index.ts";
import { settleHandoff } from "../features/handoffs/index.ts";
import { forgetSource } from "../features/memory/index.ts";
import { resumePlanning } from "../features/plans/index.ts";
import { removeBars } from "../features/progress/index.ts";
import { forgetSession } from "../features/recall/index.ts";
import { withdrawOrphanAsks } from "../features/stacks/index.ts";
import { errandHandler, handler, listed, record, type Tx, wrongState } from "../kernel/index.ts";
import { cancelWaits } from "./talking.ts";

function addresseeReply({ task, session }: Addressee) {
  return (tx: Tx) => ({
    task: task && describeTask(tx, getTask(tx, task.id)),
    session: session && describeSession(tx, getSession(tx, session.id)),
  });
}

function requireChat(session: Session | null): Session {
  if (session?.role === "chat") return session;
  throw wrongState(
    phrase`That is a lead, which never ends. Use \`fresh_start\` or \`remove_lead\`.`,
  );
}

/** Nobody has seen that work yet, so finishing approves none of it. */
function stopAndCollect(tx: Tx, task: Task, worker: Session): void {
  settleHandoff(tx, worker);
  stopLaunch(tx, worker, "now");
  updateSession(tx, worker.id, { is_stopped: true, failures: 0 });
  cancelWaits(tx, worker, "stopped");
  for (const ask of listSessionAsks(tx, worker.id)) withdrawAsk(tx, ask);
  record(
    tx,
    "task_changed",
    `${task.name} was finished by hand. Any work that it left goes to the gates.`,
    {
      task: task.id,
    },
  );
  requestCollection(tx, task, { is_last: true });
}

function finishTask(tx: Tx, task: Task, seen: string | undefined): void {
  refuseIfEnded(task);
  refuseIfMovedOn(task, seen);
  if (task.started_at === null || task.kind === "milestone") {
    endTask(tx, task, "done", "It was finished by hand, with nothing submitted.");
    return;
  }
  if (task.state === "working" && task.session !== null && task.machine !== null) {
    return stopAndCollect(tx, task, getSession(tx, task.session));
  }
  const judged = isSubmitted(task) ? caseOf(tx, task) : undefined;
  if (!judged) {
    throw new Refusal(
      "gate_not_passed",
      phrase`${task.name} has work that no gate has passed yet, and is not running. Let it go on, or \`drop\` it.`,
    );
  }
  const verdicts = judge(tx, judged);
  const open = gatesWith(verdicts, "fail", "wait", "escalate").map(
    (gate) => `${gate} (${verdicts[gate].reason})`,
  );
  if (open.length > 0)
    throw new Refusal("gate_not_passed", `${task.name} has not passed: ${listed(open, 8)}`);
  signOff(tx, task, seen);
}

const done = handler(operations.done, {
  target: addresseeTarget,
  run(tx, addressee, { sha }) {
    if (addressee.task) finishTask(tx, addressee.task, sha);
    else closeChat(tx, requireChat(addressee.session));
    return addresseeReply(addressee);
  },
});

const archive = handler(operations.archive, {
  target: addresseeTarget,
  run(tx, addressee) {
    const { task, session } = addressee;
    if (task && isOpen(task)) {
      const state = task.published === null ? `is ${task.state}` : "has an open change";
      throw wrongState(phrase`${task.name} ${state}. Let it end, or \`drop\` it first.`);
    }
    if (task) {
      updateTask(tx, task, { is_archived: true });
      tx.touch("task", task.id);
    } else {
      const chat = requireChat(session);
      if (chat.state === "open" && !isIdle(chat) && !chat.is_stopped) {
        throw new Refusal(
          "mid_turn",
          phrase`${chat.name} is working. Wait for it, or \`stop\` it first.`,
        );
      }
      closeChat(tx, chat);
      updateSession(tx, chat.id, { is_archived: true });
    }
    if (session) cancelWaits(tx, session, "archived");
    return addresseeReply(addressee);
  },
});

function refuseUnlessRevivable(tx: Tx, task: Task): void {
  const { name, project, branch, pull_number } = task;
  if (task.state === "merged")
    throw new Refusal("task_ended", `${name} has merged. Start a new task.`);
  refuseIfDecided(tx, task);
  if (isReplacedRevert(tx, task))
    throw wrongState(`That merge has a newer revert than ${name}. Use that one instead.`);
  const heir = findOpenTask(tx, project, "branch = ?3 OR pull_number = ?4", branch, pull_number);
  if (heir) {
    const message = phrase`The task ${heir.name} now works on the branch ${branch}. Send that a message, or \`drop\` it first.`;
    throw new Refusal("name_taken", message);
  }
}

function revive(tx: Tx, task: Task, reason: string, started_by: string | undefined): void {
  const revived = reviveTask(
    tx,
    task,
    `This task was brought back: ${reason}\nCarry on from what your worktree holds.`,
    { started_by },
  );
  resetGuards(tx, revived);
  resumePlanning(tx, revived);
  withdrawOrphanAsks(tx, revived);
}

const resurrect = handler(operations.resurrect, {
  target: addresseeTarget,
  run(tx, addressee, { reason }) {
    const { task } = addressee;
    const { name, project } = task ?? requireChat(addressee.session);
    if (task ? isOpen(task) : addressee.session?.state !== "closed")
      throw wrongState(`${name} has not ended.`);
    if (project !== null && getProject(tx, project).is_removed)
      throw new Refusal("project_not_found", `The project of ${name} was removed.`);
    if (task) refuseUnlessRevivable(tx, task);
    const startedBy = admitStart(tx, name);

    if (task) revive(tx, task, reason, startedBy);
    else reopenSession(tx, requireChat(addressee.session).id, "open");
    record(tx, "session_changed", `${name} was brought back: ${reason}`, {
      task: task?.id,
      session: addressee.session?.id,
    });
    return addresseeReply(addressee);
  },
});

const setGroup = handler(operations.setGroup, {
  target: addresseeTarget,
  run(tx, addressee, { group }) {
    if (addressee.task) updateTask(tx, addressee.task, { heading: group });
    if (addressee.session) updateSession(tx, addressee.session.id, { heading: group });
    return addresseeReply(addressee);
  },
});

function refuseUnlessDeletable({ task, is_archived, launch, name }: Session): void {
  if (task !== null)
    throw wrongState(`${name} is a task, whose record is kept. Archive it instead.`);
  if (!is_archived || launch !== null) throw wrongState(`${name} must be archived first.`);
}

const remove = errandHandler(operations.deleteSession, {
  target: sessionTarget,
  errand(_tx, session) {
    refuseUnlessDeletable(session);
    return { kind: "erase_transcript" as const, session: session.id };
  },
  run(tx, session) {
    refuseUnlessDeletable(session);
    cancelWaits(tx, session, "deleted");
    removeBars(tx, session.id);
    forgetSource(tx, session.id);
    forgetSession(tx, session.id);
    deleteSession(tx, session.id);
    record(tx, "session_changed", `The chat ${session.name} was deleted.`);
    return { deleted: session.id };
  },
});

export const lifecycleHandlers = [done, archive, resurrect, setGroup, remove];
