import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { short } from "../../../contract/words.ts";
import {
  HAS_ID_PREFIX,
  idPrefix,
  inSight,
  onlyMatch,
  sees,
  sightOf,
  type Target,
  type Tx,
} from "../../kernel/index.ts";
import { findProjectByReference, getProject } from "../projects/index.ts";
import { findSession, getSession, type Session, sessions } from "../sessions/index.ts";
import { findTask, getTask, isOpen, type Task, tasks } from "../tasks/index.ts";

const MATCHES = 11;

/** An id wins over a name, and a name over a prefix of an id. */
function matchTasks(tx: Tx, reference: string): Task[] {
  const byId = findTask(tx, reference);
  if (byId && sees(tx, byId.project)) return [byId];

  const pull = /^[#!](\d{1,9})$/.exec(reference)?.[1];
  if (pull)
    return preferOpen(
      tasks.list(tx, `WHERE pull_number = ? AND ${inSight(tx)} LIMIT ?`, Number(pull), MATCHES),
    );

  const [head = "", ...rest] = reference.split("/");
  const project = rest.length > 0 ? findProjectByReference(tx, head) : undefined;
  const inProject = "INDEXED BY tasks_by_name WHERE name = ? AND project = ? LIMIT ?";
  return [
    ...tasks.list(tx, `WHERE name = ? AND ${inSight(tx)} LIMIT ?`, reference, MATCHES),
    ...(project ? tasks.list(tx, inProject, rest.join("/"), project.id, MATCHES) : []),
  ];
}

function preferOpen(matches: Task[]): Task[] {
  return matches.some(isOpen) ? matches.filter(isOpen) : matches;
}

function describe(tx: Tx, task: Task): string {
  return `${getProject(tx, task.project).name}/${task.name} (${task.id}, ${task.state})`;
}

export function requireTask(tx: Tx, reference: string): Task {
  const named = matchTasks(tx, reference);
  const matches =
    named.length > 0
      ? named
      : tasks.list(
          tx,
          `WHERE ${HAS_ID_PREFIX} AND ${inSight(tx)} LIMIT ${MATCHES}`,
          idPrefix(reference),
        );
  return onlyMatch(reference, matches, {
    noun: "task",
    code: "task_not_found",
    advice: phrase`Give its name or id, as \`list_tasks\` shows them.`,
    describe: (task) => describe(tx, task),
  });
}

export function targetOf(task: Task): Target<Task> {
  return { value: task, task: task.id, project: task.project };
}

export function taskTarget(tx: Tx, input: { task: string }): Target<Task> {
  return targetOf(requireTask(tx, input.task));
}

/** The named task; a launch that names none means its own. */
export function ownTaskTarget(tx: Tx, input: { task?: string }): Target<Task> {
  const reference = input.task ?? tx.caller?.task;
  if (reference !== undefined) return taskTarget(tx, { task: reference });
  throw new Refusal(
    "invalid_input",
    phrase`\`task\` is required, since this token belongs to no task.`,
  );
}

/** A task with its current session, or a session with its task. Never neither. */
export interface Addressee {
  readonly task: Task | null;
  readonly session: Session | null;
}

function matchSessions(tx: Tx, reference: string): Addressee[] {
  const ofTask = (task: Task): Addressee => ({
    task,
    session: task.session === null ? null : getSession(tx, task.session),
  });
  const ofSession = (session: Session): Addressee => ({
    session,
    task: session.task === null ? null : getTask(tx, session.task),
  });

  const byId = findSession(tx, reference);
  if (byId && sees(tx, byId.project)) return [ofSession(byId)];

  // A lead's kind or id means its open session.
  const lead =
    "WHERE task IS NULL AND role = 'lead' AND state = 'open' AND (name = ?1 OR place ->> 'lead' = ?1)";
  const leads = sightOf(tx) === null ? sessions.list(tx, lead, reference) : [];
  if (leads.length > 0) return leads.map(ofSession);

  const [head = "", ...rest] = reference.split("/");
  const project = rest.length > 0 ? findProjectByReference(tx, head) : undefined;
  const chat = `WHERE task IS NULL AND role = 'chat' AND name IN (?1, ?2) AND (name = ?1 OR project = ?3) AND ${inSight(tx)} LIMIT ${MATCHES}`;
  const named = [
    ...matchTasks(tx, reference).map(ofTask),
    ...sessions.list(tx, chat, reference, rest.join("/"), project?.id ?? null).map(ofSession),
  ];
  if (named.length > 0) return named;

  const prefix = `WHERE ${HAS_ID_PREFIX} AND ${inSight(tx)} LIMIT ${MATCHES}`;
  return [
    ...tasks.list(tx, prefix, idPrefix(reference)).map(ofTask),
    ...sessions.list(tx, prefix, idPrefix(reference)).map(ofSession),
  ];
}

export function addresseeTarget(tx: Tx, input: { session: string }): Target<Addressee> {
  const value = onlyMatch(input.session, matchSessions(tx, input.session), {
    noun: "task, chat or lead",
    code: "session_not_found",
    advice: phrase`Give its name or id, as \`sessions\` shows them.`,
    describe: ({ task, session }) =>
      task ? describe(tx, task) : `${session?.name} (${session?.id}, ${session?.role})`,
  });
  const { task, session } = value;
  return {
    value,
    task: task?.id,
    session: session?.id,
    project: task?.project ?? session?.project,
  };
}

export function sessionTarget(tx: Tx, input: { session: string }): Target<Session> {
  const target = addresseeTarget(tx, input);
  const { session, task } = target.value;
  if (session) return { ...target, value: session };
  throw new Refusal("session_not_found", `${task?.name} has no agent, so it has no session.`);
}

/** The named session; a launch that names none means its own. */
export function ownSessionTarget(tx: Tx, input: { session?: string }): Target<Session> {
  const session = input.session ?? tx.caller?.session;
  if (session !== undefined) return sessionTarget(tx, { session });
  throw new Refusal(
    "invalid_input",
    phrase`\`session\` is required, since this token belongs to no session.`,
  );
}

export function refuseIfEnded(task: Task): void {
  if (isOpen(task)) return;
  const advice =
    task.state === "merged" ? "Start a new task." : phrase`Use \`resurrect\`, or start a new task.`;
  throw new Refusal("task_ended", phrase`${task.name} is already ${task.state}. ${advice}`);
}

/** Once a landing commits, nobody can honestly promise to stop it. */
export function refuseIfCommitting(task: Task): void {
  refuseIfEnded(task);
  if (!task.is_committing) return;
  const message = `A merge is in progress for ${task.name}. Look again in a moment.`;
  throw new Refusal("merge_in_progress", message);
}

/** An approval is for the commit that its giver saw, and for no later one. */
export function refuseIfMovedOn(task: Task, seen: string | undefined): void {
  const head = task.state === "merged" ? task.published : task.head?.sha;
  if (seen === undefined || head?.startsWith(seen)) return;
  const now = head ? `is now at ${short(head)}` : "has no commit yet";
  throw new Refusal(
    "stale_revision",
    `${task.name} ${now}, not ${short(seen)}. Look at it again first.`,
  );
}
