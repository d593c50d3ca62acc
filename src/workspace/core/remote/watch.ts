import type { Hold } from "../../../contract/holds.ts";
import { type SpecOf, VERDICT_STATUS } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { type Subject, schedule, type Tx } from "../../kernel/index.ts";
import { cancelJobs, findJob, jobHolds, needsOf, runJob, takeResult } from "../machines/index.ts";
import {
  getProject,
  listProjects,
  type Project,
  policyOf,
  repositoryOf,
} from "../projects/index.ts";
import { baseOf, listProjectTasks } from "../tasks/index.ts";
import { findRevision } from "../work/index.ts";
import { type ForgeVerdict, forgeVerdict } from "./forge-ci.ts";
import { observe } from "./observe.ts";
import { findCommitChecks, listRedBases, readBase, touchSubmitted } from "./store.ts";

type Interest = Pick<SpecOf<"watch">, "bases" | "tasks" | "commits">;

interface Watch {
  readonly project: string;
  readonly interest: Interest;
  /** The digest of what was last seen for this interest. */
  readonly known: string | null;
  /** Why the last look failed. Until one succeeds, what was seen before proves nothing. */
  readonly error: string | null;
}

const watches = table<Watch, "project">("watches", { key: ["project"], json: ["interest"] });

const WATCHED_TASKS = 200;

/** A burst of changes makes one new watch. Plain git can wait longer: no gate depends on it. */
const SETTLE_MS = { forge: 100, plain: 3 * SECOND_MS };

function ownerOf(project: string): Subject {
  return { kind: "watch", id: project };
}

export function scheduleWatch(tx: Tx, id: string): void {
  const delayMs = getProject(tx, id).policy.forge ? SETTLE_MS.forge : SETTLE_MS.plain;
  schedule(tx, "watch", id, tx.now + delayMs);
}

/** A webhook is only a doorbell: look again now. */
export function lookAgain(tx: Tx, project: string): void {
  const watch = watches.get(tx, project);
  if (watch) watches.update(tx, watch, { known: null });
  tx.touch("remote", project);
}

/** Its forge has not been read since there was something new to ask. */
export function awaitsFirstLook(tx: Tx, project: Project): boolean {
  const watch = project.policy.forge ? watches.get(tx, project.id) : undefined;
  return watch !== undefined && watch.known === null && watch.error === null;
}

function interestOf(tx: Tx, project: Project, candidates: readonly string[]): Interest {
  const open = (["gating", "landing", "working"] as const)
    .flatMap((state) => listProjectTasks(tx, project.id, state, WATCHED_TASKS))
    .sort((a, b) => a.seq - b.seq);
  const tasks = open.flatMap((task) => {
    if (task.published === null || task.is_committing) return [];
    const head = { sha: task.published, branch: task.branch };
    const judged_from = findRevision(tx, task)?.facts.merge_base ?? null;
    return {
      task: task.id,
      base: baseOf(task),
      head,
      forks: [...task.forks],
      judged_from,
      pull: task.pull?.number ?? null,
    };
  });
  const red = listRedBases(tx, project.id).map(({ branch }) => branch);
  const heads = tasks.filter(({ pull }) => pull !== null).map(({ head }) => head.sha);
  const tip = heads.length > 0 && project.base ? readBase(tx, project.id, project.base).tip : null;
  if (tip !== null) heads.push(tip);
  return {
    tasks,
    bases: [...new Set([...tasks.map(({ base }) => base), ...(open.length > 0 ? red : [])])]
      .sort()
      .map((branch) => ({ branch, last_seen: readBase(tx, project.id, branch).last_seen })),
    commits: project.policy.forge ? [...new Set([...heads, ...candidates])] : [],
  };
}

/** Takes in what the last watch saw, and notes a watch that failed. */
function collect(tx: Tx, project: Project, watch: Watch): Watch {
  const job = findJob(tx, ownerOf(project.id), "watch");
  const result = job && takeResult(tx, job, "watch");
  const error = result ? null : (job?.error?.message ?? watch.error);
  if (error !== watch.error) {
    touchSubmitted(tx, project.id);
    tx.touch("checks_changed");
  }
  if (result) observe(tx, project, watch.interest.tasks, result);
  return { ...watch, error, known: error === null ? (result?.digest ?? watch.known) : null };
}

/**
 * New tasks can come faster than a look takes, and if each restarted it none would ever be seen.
 * So a first look goes on for as long as all that it asks is still wanted, and the next one follows.
 */
function isWorthFinishing({ interest, known, error }: Watch, wanted: Interest): boolean {
  if (known !== null || error !== null || interest.tasks.length === 0) return false;
  const questions = new Set(wanted.tasks.map((task) => JSON.stringify(task)));
  return interest.tasks.every((task) => questions.has(JSON.stringify(task)));
}

/** `candidates` are the commits, besides the tasks' heads, whose checks on the forge matter. */
export function reconcileWatch(tx: Tx, id: string, candidates: readonly string[]): void {
  const stored = watches.get(tx, id);
  const last = stored && collect(tx, getProject(tx, id), stored);
  const project = getProject(tx, id);
  const wanted = interestOf(tx, project, candidates);
  const interest = last && isWorthFinishing(last, wanted) ? last.interest : wanted;

  if (interest.bases.length === 0 && interest.commits.length === 0) {
    cancelJobs(tx, ownerOf(id));
    if (stored) watches.delete(tx, { project: id });
    return;
  }

  const isSame = JSON.stringify(interest) === JSON.stringify(last?.interest);
  const known = isSame ? (last?.known ?? null) : null;
  watches.put(tx, { project: id, interest, known, error: last?.error ?? null });

  const repository = repositoryOf(project);
  const interval_ms = policyOf(project).watch_seconds * SECOND_MS;
  const retryMs = (findJob(tx, ownerOf(id), "watch")?.error?.retry_at ?? 0) - tx.now;
  const isEager = known === null && repository.forge !== null;
  runJob(tx, {
    owner: ownerOf(id),
    kind: "watch",
    key: tx.ports.sha256(JSON.stringify([repository, interest, known, interval_ms])),
    needs: needsOf(project, ["merge", "check"]),
    spec: () => ({
      ...interest,
      repository,
      known,
      interval_ms,
      first_look_ms: Math.max(retryMs, isEager ? 0 : interval_ms),
    }),
  });
}

export function watchHolds(tx: Tx, project: string): Hold[] {
  return jobHolds(tx, ownerOf(project));
}

function requiredChecks(project: Project): string[] {
  const required = [
    ...policyOf(project).required_checks,
    ...(project.facts?.rules?.required_checks ?? []),
  ];
  return [...new Set(required)].filter((name) => name !== VERDICT_STATUS);
}

/** What the forge's checks say about a commit that was pushed at `pushedAt`. */
export function judgeOnForge(
  tx: Tx,
  project: Project,
  sha: string,
  pushedAt: number,
): ForgeVerdict {
  const error = watches.get(tx, project.id)?.error;
  if (error) return { kind: "wait", reason: `The forge could not be read: ${error}` };

  const seen = findCommitChecks(tx, project.id, sha);
  const facts = {
    checks: seen?.checks,
    required: requiredChecks(project),
    hasCi: project.facts?.has_forge_ci ?? true,
    pushedAt,
    appearedAt: seen?.appeared_at ?? 0,
    settleMs: policyOf(project).settle_seconds * SECOND_MS,
  };
  return forgeVerdict(facts, tx.now);
}

export function touchWatches(tx: Tx): void {
  for (const project of listProjects(tx)) tx.touch("watch", project.id);
}
