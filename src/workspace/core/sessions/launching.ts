import { NO_USAGE } from "../../../contract/cost.ts";
import type { LaunchSpec, Place, WorktreePlace } from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { isAmong, RESTRICTED_ROLES } from "../../../contract/roles.ts";
import { DEFAULT_POLICY } from "../../../contract/views/projects.ts";
import { assertFound, type Subject, type Tx } from "../../kernel/index.ts";
import { budgetLeft } from "../bounds/index.ts";
import {
  chooseProfile,
  createJob,
  findProfile,
  getMachine,
  type Job,
  type LaunchNeeds,
  type Machine,
  needsOf,
  orderJob,
} from "../machines/index.ts";
import {
  getProject,
  type Project,
  policyOf,
  repositoryOf,
  resolveModel,
  runsOnOf,
  splitModel,
} from "../projects/index.ts";
import { taskOf } from "../tasks/index.ts";
import { filesOfLaunch, filesOfMessages } from "./attachments.ts";
import { listMessagesAfter, renderMessage } from "./inbox.ts";
import { buildContext, takePrompt } from "./prompt.ts";
import { type Launch, launches, type Session, sessions } from "./store.ts";

/** What the modules above add to a launch. */
interface LaunchTerms {
  readonly worktree: WorktreePlace | undefined;
  /** Its standing instructions, which are rebuilt for every launch. */
  readonly brief: string;
  /** What an agent with no memory of this session needs besides its assignment. */
  background(): string;
}

export function ownerOf(session: Session): Subject {
  return { kind: "session", id: session.id };
}

function projectOf(tx: Tx, { project }: Session): Project | undefined {
  return project === null ? undefined : getProject(tx, project);
}

export function modelOf(tx: Tx, session: Session): string | null {
  const { model, model_role } = session;
  return resolveModel(tx, projectOf(tx, session), model, model_role);
}

export function launchNeeds(tx: Tx, session: Session): LaunchNeeds {
  const project = projectOf(tx, session);
  const grants = session.role === "reviewer" ? (["review"] as const) : (["work"] as const);
  const general = project ? needsOf(project, grants) : { grants, project: null, pinned: null };
  const needs: LaunchNeeds = {
    ...general,
    preferred: session.machine,
    profile: splitModel(modelOf(tx, session)).profile,
    start: null,
    lasting: session.view === "terminal",
  };

  switch (session.place.kind) {
    case "checkout":
      return needs;
    case "folder":
      return { ...needs, pinned: general.pinned ?? folderMachine(tx, session) };
    case "worktree": {
      const task = taskOf(tx, session);
      const isUrgent = task.priority === "urgent" || task.haste === "forced";
      const isStarting = task.state === "queued" || task.machines.length === 0;
      return {
        ...needs,
        pinned: task.machine ?? general.pinned,
        lasting: needs.lasting || (task.request.from !== undefined && task.head === null),
        runs_on: task.machine ? null : (task.request.runs_on ?? (project && runsOnOf(project))),
        start: isUrgent && isStarting ? "urgent" : null,
      };
    }
  }
}

/** A chat's files are on one disk. A lead's state is in the workspace, so it can go elsewhere. */
function folderMachine(tx: Tx, { machine, role }: Session): string | null {
  if (machine === null) return null;
  const { state } = getMachine(tx, machine);
  return state === "reachable" || (state === "unreachable" && role === "chat") ? machine : null;
}

function placeOf(session: Session, project: Project | undefined): Place {
  const { place } = session;
  if (place.kind === "checkout") {
    return { ...place, repository: repositoryOf(assertFound(project, "a checkout's project")) };
  }
  const source = project?.base ? { repository: repositoryOf(project), base: project.base } : null;
  return {
    kind: "folder",
    folder: place.kind === "folder" ? place.folder : session.id,
    source,
  };
}

export function startLaunch(
  tx: Tx,
  before: Session,
  machine: Machine,
  needs: LaunchNeeds,
  terms: LaunchTerms,
): { session: Session; launch: Launch } {
  const profile = assertFound(chooseProfile(tx, machine, needs.profile), "the placed profile");
  const wanted = modelOf(tx, before);
  const isAsWanted = splitModel(wanted).profile === profile.name;
  const chosen = isAsWanted && wanted !== null ? wanted : profile.name;
  const session_ref = before.machine === machine.id && isAsWanted ? before.session_ref : null;
  const project = projectOf(tx, before);
  const times = project ? policyOf(project) : DEFAULT_POLICY;
  const progress = terms.worktree && taskOf(tx, before).request.progress;
  const { prompt, through } = takePrompt(tx, before);
  const { name, access, role } = before;

  const spec: LaunchSpec = {
    kind: "launch",
    session: before.id,
    role,
    name,
    place: terms.worktree ?? placeOf(before, project),
    profile: profile.name,
    model: splitModel(chosen).model,
    reasoning_effort: before.reasoning_effort,
    permission_mode: isAmong(RESTRICTED_ROLES, access) ? "plan" : before.permission_mode,
    view: access === "handoff" ? "chat" : before.view,
    session_ref,
    brief: terms.brief,
    context:
      session_ref === null ? buildContext(tx, before, profile.engine, terms.background()) : "",
    prompt,
    attachments: filesOfLaunch(tx, before, { through, isFresh: session_ref === null }),
    is_urgent: needs.start === "urgent",
    budget_usd: budgetLeft(tx, before),
    timeout_ms: times.launch_timeout_minutes * MINUTE_MS,
    stall_ms: progress?.stall_ms ?? times.stall_minutes * MINUTE_MS,
  };

  const id = tx.newId();
  const claims = {
    launch: id,
    session: before.id,
    task: before.task ?? undefined,
    project: project?.id,
  };
  const token_terms = { name, role: access, claims };
  const isPortable = before.place.kind === "checkout";
  const held = isPortable ? needs : { ...needs, pinned: machine.id };
  const job = { id, name: "launch", key: id, kind: "launch", machine: machine.id } as const;
  const orders = spec.budget_usd === null ? {} : { budget_usd: spec.budget_usd };
  createJob(tx, ownerOf(before), { ...job, needs: held, token_terms, orders }, spec);

  const launch = launches.insert(tx, {
    id,
    session: before.id,
    access,
    model: chosen,
    machine: machine.id,
    through,
    upload: { entries: 0, chars: 0, last_offset: 0, last_item: 0 },
    outcome: null,
    error: null,
    reply: "",
    usage: NO_USAGE,
    started_at: tx.now,
    ended_at: null,
  });
  const session = sessions.update(tx, before, {
    launch: id,
    model: chosen,
    machine: machine.id,
    session_ref,
    idle_turns: before.idle_turns + 1,
    active_at: tx.now,
    ...(before.waits_for !== null && { waits_for: null }),
  });
  return { session, launch };
}

/** What people and agents say reaches a running turn, where its engine allows. Events wait. */
export function steer(tx: Tx, session: Session, job: Job): void {
  const live = assertFound(launches.get(tx, job.id), "a live launch");
  if (session.last_message <= live.through || job.orders.stop || live.access === "handoff") return;
  if (!findProfile(getMachine(tx, live.machine), splitModel(live.model).profile)?.steers) return;

  // Files are put in place before a turn, so their message, and all after it, wait for the next.
  const withFiles = [...filesOfMessages(tx, session).keys()].filter((item) => item > live.through);
  const waiting = listMessagesAfter(tx, session.id, live.through)
    .slice(0, 20)
    .filter(({ item }) => item < Math.min(...withFiles));
  const last = waiting.findLastIndex(({ author }) => ["person", "agent"].includes(author.kind));
  const messages = waiting
    .slice(0, last + 1)
    .map((message) => ({ id: message.item, text: renderMessage(session, message) }));
  if (messages.length > 0) orderJob(tx, job, { messages });
}
