import { NO_USAGE } from "../../../contract/cost.ts";
import type { LaunchSpec, Place } from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { isAmong, RESTRICTED_ROLES } from "../../../contract/roles.ts";
import {
  assertFound,
  hook,
  paragraphs,
  type Subject,
  survey,
  type Tx,
} from "../../kernel/index.ts";
import {
  chooseProfile,
  createJob,
  getMachine,
  type LaunchNeeds,
  type Machine,
  needsOf,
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
import { briefSections, buildContext, takePrompt } from "./prompt.ts";
import { budgetLeft } from "./spending.ts";
import { type Conversation, conversations, type Launch, launches } from "./store.ts";

/** What a task adds to the launches in its worktree. */
export interface WorktreeTerms {
  readonly needs: Pick<LaunchNeeds, "pinned" | "runs_on" | "start">;
  readonly stall_ms?: number;
  place(machine: string): Place;
}

export const worktreeTerms = survey<Conversation, WorktreeTerms>();
export const launchStarted = hook<{ conversation: Conversation; launch: Launch }>();

const DEFAULT_TIMES = { launch_timeout_minutes: 240, stall_minutes: 30 };

export function ownerOf(conversation: Conversation): Subject {
  return { kind: "conversation", id: conversation.id };
}

function projectOf(tx: Tx, { project }: Conversation): Project | undefined {
  return project === null ? undefined : getProject(tx, project);
}

export function modelOf(tx: Tx, conversation: Conversation): string | null {
  const { model, model_role } = conversation;
  return resolveModel(tx, projectOf(tx, conversation), model, model_role);
}

export function launchNeeds(tx: Tx, conversation: Conversation): LaunchNeeds {
  const project = projectOf(tx, conversation);
  const grants = conversation.role === "reviewer" ? (["review"] as const) : (["work"] as const);
  const general = project ? needsOf(project, grants) : { grants, project: null, pinned: null };
  const needs: LaunchNeeds = {
    ...general,
    preferred: conversation.machine,
    profile: splitModel(modelOf(tx, conversation)).profile,
    start: null,
  };

  switch (conversation.place.kind) {
    case "checkout":
      return needs;
    case "folder":
      return { ...needs, pinned: general.pinned ?? folderMachine(tx, conversation) };
    case "worktree": {
      const terms = assertFound(worktreeTerms.of(tx, conversation)[0], "a task's worktree").needs;
      const runs_on = terms.pinned ? null : (terms.runs_on ?? (project && runsOnOf(project)));
      return { ...needs, ...terms, runs_on, pinned: terms.pinned ?? general.pinned };
    }
  }
}

/** A chat's files are on one disk. A lead's state is in the workspace, so it can go elsewhere. */
function folderMachine(tx: Tx, { machine, role }: Conversation): string | null {
  if (machine === null) return null;
  const { state } = getMachine(tx, machine);
  return state === "reachable" || (state === "unreachable" && role === "chat") ? machine : null;
}

function placeOf(conversation: Conversation, project: Project | undefined): Place {
  const { place } = conversation;
  if (place.kind === "checkout") {
    return { ...place, repository: repositoryOf(assertFound(project, "a checkout's project")) };
  }
  const source = project?.base ? { repository: repositoryOf(project), base: project.base } : null;
  return {
    kind: "folder",
    folder: place.kind === "folder" ? place.folder : conversation.id,
    source,
  };
}

export function startLaunch(
  tx: Tx,
  before: Conversation,
  machine: Machine,
  needs: LaunchNeeds,
): void {
  const profile = assertFound(chooseProfile(tx, machine, needs.profile), "the placed profile");
  const wanted = modelOf(tx, before);
  const isAsWanted = splitModel(wanted).profile === profile.name;
  const chosen = isAsWanted && wanted !== null ? wanted : profile.name;
  const session_ref = before.machine === machine.id && isAsWanted ? before.session_ref : null;
  const project = projectOf(tx, before);
  const times = project ? policyOf(project) : DEFAULT_TIMES;
  const terms = before.place.kind === "worktree" ? worktreeTerms.of(tx, before)[0] : undefined;
  const { prompt, through } = takePrompt(tx, before);
  const { id: session, name, access, role } = before;

  const spec: LaunchSpec = {
    kind: "launch",
    session,
    role,
    name,
    place: terms?.place(machine.id) ?? placeOf(before, project),
    profile: profile.name,
    model: splitModel(chosen).model,
    reasoning_effort: before.reasoning_effort,
    permission_mode: isAmong(RESTRICTED_ROLES, access) ? "plan" : before.permission_mode,
    view: access === "handoff" ? "chat" : before.view,
    session_ref,
    brief: paragraphs(...briefSections.of(tx, before)),
    context: session_ref === null ? buildContext(tx, before, profile.engine) : "",
    prompt,
    is_urgent: needs.start === "urgent",
    budget_usd: budgetLeft(tx, before),
    timeout_ms: times.launch_timeout_minutes * MINUTE_MS,
    stall_ms: terms?.stall_ms ?? times.stall_minutes * MINUTE_MS,
  };

  const id = tx.newId();
  const claims = { launch: id, session, task: before.task ?? undefined, project: project?.id };
  const token_terms = { name, role: access, claims };
  const isPortable = before.place.kind === "checkout";
  const held = isPortable ? needs : { ...needs, pinned: machine.id };
  const job = { id, name: "launch", key: id, kind: "launch", machine: machine.id } as const;
  const orders = spec.budget_usd === null ? {} : { budget_usd: spec.budget_usd };
  createJob(tx, ownerOf(before), { ...job, needs: held, token_terms, orders }, spec);

  const launch = launches.insert(tx, {
    id,
    conversation: session,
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
  const conversation = conversations.update(tx, before, {
    launch: id,
    model: chosen,
    machine: machine.id,
    session_ref,
    idle_turns: before.idle_turns + 1,
    active_at: tx.now,
    ...(before.waits_for !== null && { waits_for: null }),
  });
  launchStarted.run(tx, { conversation, launch });
}
