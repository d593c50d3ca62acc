// Who asked for a piece of work, and who may approve it.
import type { Author } from "../../../contract/jobs/index.ts";
import { type Answer, HARD_LINES } from "../../../contract/views/asks.ts";
import {
  type Caller,
  callerOf,
  callingLead,
  findPerson,
  hasPeople,
  isInSight,
  isPerson,
  listed,
  type Person,
  sees,
  sightOf,
  type Tx,
} from "../../kernel/index.ts";
import { type Ask, type AskKind, listOpenAsks, takesReply } from "../asks/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import { findSession, findSpeaker } from "../sessions/index.ts";
import { findTask, getTask, type Task } from "../tasks/index.ts";
import { listDependants } from "./graph.ts";
import { outcomeOf } from "./outcomes.ts";

/** A caller, or a person who is not calling. */
export type Someone = Pick<Caller, "role" | "person" | "sight">;

export function asSomeone({ id, role, projects }: Person): Someone {
  return { role, person: id, sight: projects };
}

interface Work {
  readonly task?: string | null;
  readonly session?: string | null;
}

/** The id of the person whose task or chat it is. */
export function requesterOf(tx: Tx, { task, session }: Work): string | null {
  const row = task ? findTask(tx, task) : findSession(tx, session ?? "");
  return row?.requested_by ?? null;
}

/** What an agent starts is asked for by whoever asked for the agent's own work. */
export function callingRequester(tx: Tx): string | null {
  const { caller } = tx;
  if (caller?.launch === undefined) return caller?.person ?? null;
  // A lead works for everyone, so its work is that of whoever it is answering.
  return callingLead(tx) === null
    ? requesterOf(tx, caller)
    : (findSpeaker(tx, caller.launch) ?? null);
}

export function commitAuthorOf(tx: Tx, { requested_by }: Task): Author | undefined {
  const person = findPerson(tx, requested_by);
  return person && { name: person.name, email: person.email };
}

export function projectOfWork(tx: Tx, about: Work & { project?: string | null }): string | null {
  const row = about.task ? findTask(tx, about.task) : findSession(tx, about.session ?? "");
  return about.project ?? row?.project ?? null;
}

/** A packet lands on its batch's branch, and is approved with the batch. */
export function needsSecondPerson(tx: Tx, task: Task): boolean {
  const { approvers } = policyOf(getProject(tx, task.project));
  return approvers === "others" && task.request.part_of !== "batch";
}

/** Tokens with no person cannot be told apart, so they all count as one. */
const UNNAMED = "unnamed";

/** Null for a model, whose word is never a second person's. */
export function approverOf(who: Someone | null): string | null {
  return who && isPerson(who) ? (who.person ?? UNNAMED) : null;
}

export function isSecondPerson(task: Task, approver: string | null | undefined): boolean {
  return Boolean(approver) && approver !== (task.requested_by ?? UNNAMED);
}

/** For someone whose role lets them ask for merges at all. */
export function whyNotApprover(tx: Tx, who: Someone, task: Task): string | undefined {
  const project = getProject(tx, task.project);
  if (needsSecondPerson(tx, task)) {
    if (who.role !== "member" && isSecondPerson(task, approverOf(who))) return undefined;
    return `In ${project.name}, a merge must be approved by an owner or a maintainer who did not ask for it.`;
  }
  // Whoever points Sluice at someone else's pull request has not thereby made it their own.
  const isOwn = policyOf(project).approvers === "requester" && !task.request.keeps_branch;
  if (who.role !== "member" || isOwn) return undefined;
  return `In ${project.name}, a merge must be approved by an owner or a maintainer.`;
}

/** Approving one of these only steers the task. The others waive a guard, or spend money. */
const FOR_A_REQUESTER: readonly AskKind[] = [
  "merge",
  "plan",
  "no_change",
  "blocked",
  "uncommitted",
  "unchanged",
  "unchanged_again",
  "still_failing",
  "idle",
  "edits",
  "retries",
  "stalled_loop",
  "permission",
  "decision",
  "product",
];

/** These change a project's rules, or let agents past the workspace's own. */
const FOR_AN_OWNER: readonly AskKind[] = ["tier", "brake"];

function mayAnswer(tx: Tx, { role, person, sight }: Someone, ask: Ask): boolean {
  if (role === "owner" || role === "trusted_client") return true;
  const project = projectOfWork(tx, ask);
  if (project === null || !isInSight(sight, project) || FOR_AN_OWNER.includes(ask.kind))
    return false;
  if (ask.kind !== "dependency")
    return role === "member" ? person === requesterOf(tx, ask) : role === "maintainer";
  // The answer about a lost need is for the tasks that it holds, which may be anyone's, anywhere.
  const held = listDependants(tx, ask.task ?? "").map(({ task }) => getTask(tx, task));
  return role === "maintainer" && held.every((task) => isInSight(sight, task.project));
}

/** The task whose commit an approval of this ask would let merge. */
export function mergedByApproval(tx: Tx, { kind, task, sha }: Ask): Task | undefined {
  const permits = ["merge", "gate", "decision", ...HARD_LINES].includes(kind);
  return permits && task !== null && sha !== null ? getTask(tx, task) : undefined;
}

/** For someone who may answer the ask in other ways. */
export function whyNoApproval(tx: Tx, who: Someone, ask: Ask): string | undefined {
  if (who.role === "member" && !FOR_A_REQUESTER.includes(ask.kind))
    return "Only an owner or a maintainer may approve that.";
  const task = mergedByApproval(tx, ask);
  return task && whyNotApprover(tx, who, task);
}

export function answersOpenTo(tx: Tx, who: Someone, ask: Ask): Answer[] {
  if (!mayAnswer(tx, who, ask)) return [];
  return [
    ...(whyNoApproval(tx, who, ask) === undefined ? ["approve" as const] : []),
    "decline",
    ...(takesReply(ask) ? ["reply" as const] : []),
  ];
}

export function listVisibleAsks(tx: Tx): Ask[] {
  if (sightOf(tx) === null) return listOpenAsks(tx, -1);
  return listOpenAsks(tx, -1).filter((ask) => sees(tx, projectOfWork(tx, ask)));
}

/** What needs the caller. A named person is needed only where they may approve. */
export function listOwnAsks(tx: Tx): Ask[] {
  const caller = callerOf(tx);
  if (caller.person === undefined || !isPerson(caller)) return listVisibleAsks(tx);
  return listVisibleAsks(tx).filter((ask) => answersOpenTo(tx, caller, ask).includes("approve"));
}

/** Who asked for a task and who approved it. Someone who works alone is told neither. */
export function creditOf(tx: Tx, task: Task): string {
  const requester = findPerson(tx, task.requested_by);
  const approvers = new Set(outcomeOf(tx, task).receipt?.approvals.map(({ by }) => by));
  const isTeam = requester !== undefined || hasPeople(tx);
  return [
    requester && `Asked for by ${requester.name}.`,
    isTeam && approvers.size > 0 && `Approved by ${listed([...approvers])}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
