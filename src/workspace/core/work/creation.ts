import { phrase } from "../../../contract/phrase.ts";
import * as z from "zod";
import { NO_USAGE } from "../../../contract/cost.ts";
import type { Model, Priority } from "../../../contract/fields.ts";
import { PermissionMode } from "../../../contract/jobs/index.ts";
import { LIMITS, theLimit } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { REDACTED, redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { actorOf, callerOf, isPerson, oneLine, record, type Tx } from "../../kernel/index.ts";
import { modelFor, type Project, policyOf } from "../projects/index.ts";
import {
  type Author,
  authorOf,
  createSession,
  findSession,
  post,
  updateSession,
} from "../sessions/index.ts";
import {
  type Intake,
  findTask,
  insertTask,
  placeOf,
  type Task,
  type TaskRequest,
  tasks,
} from "../tasks/index.ts";
import { bucketOf } from "./queue.ts";
import { callingRequester } from "./requesters.ts";

interface NewTask {
  readonly project: Project;
  readonly prompt: string;
  readonly name?: string;
  /** Its name comes from a prompt, so no branch, commit or pull request may show it. */
  readonly hasPrivateName?: boolean;
  readonly forks?: readonly string[];
  readonly kind?: Task["kind"];
  readonly base?: string;
  readonly branch?: string;
  readonly priority?: Priority;
  readonly request?: TaskRequest;
  readonly model?: Model | null;
  readonly series?: string;
  readonly isDisarmed?: boolean;
  readonly intake?: Intake;
  readonly haste?: Task["haste"];
  readonly armedBy?: string;
  readonly startedBy?: string;
  /** Default: the person who calls, or for whom the calling agent works. */
  readonly requestedBy?: string | null;
  readonly author?: Author;
  /** Its change exists already, so its agent is called only if a gate fails. */
  readonly isWritten?: boolean;
  readonly permission_mode?: PermissionMode;
  readonly reasoning_effort?: string;
  readonly view?: "chat" | "terminal";
}

/** The first words of the prompt's first line. */
export function nameFromPrompt(prompt: string): string {
  const line =
    oneLine(redact(prompt.slice(0, 2_000).split("\n", 1)[0] ?? "").replace(/^[#\s]+/, ""), 400) ||
    "task";
  if (line.length <= 60) return line;
  const cut = line.slice(0, 60);
  return (cut.includes(" ") ? cut.slice(0, cut.lastIndexOf(" ")) : cut).replace(
    /[\ud800-\udbff]$/,
    "",
  );
}

/** A long word with digits among its letters, or an address, may be a key that no rule knows. */
const KEY_LIKE = /\S*:\/\/\S*|(?<!\S)(?=\S*\d[a-z])(?=\S*[a-z]\d)\S*[a-z\d]{16}\S*/gi;

/** ASCII, so that it is a valid ref on any file system; the id makes it distinct. */
function branchFor(name: string, id: string): string {
  const words = name
    .replaceAll(REDACTED, "")
    .replace(KEY_LIKE, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["task"];
  return `sluice/${words.join("-").slice(0, 40).replace(/-$/, "")}-${id.slice(0, 8)}`;
}

/** Adds a task to the queue. Every way of starting work comes through here. */
export function addTask(tx: Tx, fields: NewTask): Task {
  if (tx.sql.sizeBytes() > LIMITS.database_bytes) {
    const message = phrase`The workspace is past ${theLimit("database_bytes")}. Use another workspace for new tasks.`;
    throw new Refusal("limit_reached", message);
  }
  const { project, prompt, kind = "work", priority = "normal" } = fields;
  const has_public_name = fields.name !== undefined && !fields.hasPrivateName;

  const id = tx.newId();
  const name = fields.name === undefined ? nameFromPrompt(prompt) : redact(fields.name);
  const session = kind === "work" ? tx.newId() : null;
  const policy = policyOf(project);
  const isAuto = kind === "work" && (policy.merge === "auto" || policy.tier === "fast");
  // An agent whose own work must be approved cannot get round that by starting another task.
  const is_disarmed =
    fields.isDisarmed ?? findTask(tx, tx.caller?.task ?? "")?.is_disarmed ?? false;
  const armed_by = fields.armedBy ?? (isAuto && !is_disarmed ? "the project's policy" : null);
  const seq = (tasks.pick(tx, "seq", "ORDER BY seq DESC LIMIT 1") ?? 0) + 1;

  const added: Task = {
    seq,
    id,
    name,
    project: project.id,
    kind,
    state: "queued",
    request: { ...fields.request, has_public_name },
    model: fields.model ?? null,
    series: fields.series ?? null,
    started_by: fields.startedBy ?? tx.caller?.role ?? actorOf(tx),
    requested_by: fields.requestedBy === undefined ? callingRequester(tx) : fields.requestedBy,
    priority,
    place: placeOf({ seq, priority, state: "queued", started_at: null }),
    bucket: null,
    haste: fields.haste ?? null,
    has_slot: false,
    intake: fields.intake ?? null,
    session,
    first_session: session,
    machine: null,
    machines: [],
    turn: null,
    commit_refusals: 0,
    push_refusals: 0,
    next_base: null,
    forks: fields.forks ?? [],
    base: fields.base ?? null,
    branch: fields.branch ?? branchFor(has_public_name ? name : "", id),
    head: null,
    left_at: null,
    synced: null,
    checkpoints: [],
    receive_base: false,
    publishing: null,
    published: null,
    refresh: null,
    pull: null,
    pull_number: fields.intake?.kind === "pull" ? fields.intake.number : null,
    pull_title: null,
    is_disarmed,
    armed_by,
    armed_at: armed_by === null ? null : tx.now,
    is_committing: false,
    merged_sha: null,

    end_reason: null,

    heading: null,
    is_archived: false,
    status_line: null,
    usage: NO_USAGE,
    created_at: tx.now,
    started_at: null,
    ended_at: null,
  };
  // Most tasks have no hold of their own. The others leave their bucket when they are reconciled.
  const task = insertTask(tx, { ...added, bucket: bucketOf(added) });
  if (session !== null) addWorker(tx, task, session, fields);

  record(tx, "task_queued", `${name} was queued in ${project.name}.`, { task: id });
  tx.touch("task", id);
  return task;
}

function addWorker(tx: Tx, task: Task, id: string, fields: NewTask): void {
  const { permission_mode, reasoning_effort, view } = fields;
  createSession(tx, {
    id,
    name: task.name,
    role: "worker",
    access: permission_mode === "plan" ? "planner" : "worker",
    project: task.project,
    task: task.id,
    place: { kind: "worktree" },
    state: "dormant",
    model: modelFor(task.model, "implement"),
    permission_mode,
    reasoning_effort,
    view,
  });
  post(tx, id, { text: fields.prompt, author: fields.author ?? authorOf(tx) });
  if (fields.isWritten) updateSession(tx, id, { delivered: 1 });
}

/** What an agent starts has no wider rights than it has itself. */
export function checkRights(tx: Tx, wanted: PermissionMode = "strict"): void {
  const caller = callerOf(tx);
  if (isPerson(caller)) return;

  const own = findSession(tx, caller.session ?? "")?.permission_mode ?? "strict";
  const width = (mode: PermissionMode) => PermissionMode.options.indexOf(mode);
  if (width(wanted) > width(own)) {
    const message = `Nothing may have wider rights than its starter: ask for \`${own}\` or less.`;
    throw new Refusal("forbidden", message, { stage: "validation" });
  }
}

export type StartInput = z.output<typeof operations.startTask.input>;
