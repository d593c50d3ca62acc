import type { Hold } from "../../../contract/holds.ts";
import {
  Commit,
  type ForgeCheck,
  type PullState,
  TestPlace,
} from "../../../contract/jobs/index.ts";
import { short } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { listProjectTasks, type Task } from "../tasks/index.ts";

/** A task's pull request, as the forge showed it for one head and base. */
interface Sighting {
  readonly task: string;
  readonly head: string;
  readonly base: string;
  readonly pull: PullState;
}

export const sightings = table<Sighting, "task">("sightings", { key: ["task"], json: ["pull"] });

export function findPull(tx: Tx, task: Task): PullState | undefined {
  if (task.pull === null) return undefined;
  const clause = "WHERE task = ? AND head = ? AND base = ?";
  return sightings.find(tx, clause, task.id, task.published, task.base)?.pull;
}

interface CommitChecks {
  readonly project: string;
  readonly sha: string;
  /** `has_failed`: it did so on this commit, and has not passed since. */
  readonly checks: readonly (ForgeCheck & { has_failed?: boolean })[];
  /** When a check last appeared that had not been seen on this commit. */
  readonly appeared_at: number;
}

export const commitChecks = table<CommitChecks, "project" | "sha">("commit_checks", {
  key: ["project", "sha"],
  json: ["checks"],
});

export function findCommitChecks(tx: Tx, project: string, sha: string): CommitChecks | undefined {
  return commitChecks.get(tx, project, sha);
}

export interface Failure {
  readonly reason: string;
  readonly log: string;
  readonly signature: string | null;
  /** The files of tests that fail only at times, through a fault of the change. */
  readonly racy_files?: readonly string[];
  /** It may have been chance. Nobody is blamed, or told, until it has failed again. */
  readonly is_doubted?: boolean;
  /** The failed tests, where they can be run alone, and the files that they concern. */
  readonly tests?: readonly TestPlace[];
  readonly concerned?: readonly string[];
}

/** The forge's runs that were run again, or are about to be. */
export interface Rerun {
  readonly runs: readonly string[];
  readonly at: number;
  readonly state: "asked" | "early" | "done" | "refused";
  /** While it is `early`: the rest of the run goes on, and the forge is asked again then. */
  readonly retry_at?: number;
}

export interface RedBase extends Failure {
  readonly sha: string;
  readonly source: "check" | "forge";
  readonly since: number;
  /** The forge's checks that made it red. Others, such as a deploy, are neither awaited nor rerun. */
  readonly checks?: readonly string[];

  readonly rerun?: Rerun;
}

/** What is known of a branch that tasks merge into. */
interface Base {
  readonly project: string;
  readonly branch: string;
  /** Sluice has landed a tested tree on it, so a failure of the base itself is news. */
  readonly was_green: boolean;
  readonly red: RedBase | null;
  /** Its tip, as last watched on a forge. */
  readonly tip: string | null;
  /** The last commit that is known to have been on it. If that leaves it, it was rewritten. */
  readonly last_seen: string | null;
}

const bases = table<Base, "project" | "branch">("bases", {
  key: ["project", "branch"],
  json: ["red"],
  flags: ["was_green"],
  isCached: true,
});

export function readBase(tx: Tx, project: string, branch: string): Base {
  const stored = bases.get(tx, project, branch);
  return stored ?? { project, branch, was_green: false, red: null, tip: null, last_seen: null };
}

export function listRedChecks(red: RedBase, checks: readonly ForgeCheck[]): ForgeCheck[] {
  return checks.filter(({ name }) => red.checks?.includes(name) ?? true);
}

export function listRedBases(tx: Tx, project: string): Base[] {
  return bases.list(tx, "WHERE project = ? AND red IS NOT NULL", project);
}

export function markRed(tx: Tx, base: Base, red: Omit<RedBase, "since">): void {
  if (base.red?.sha === red.sha) return;
  changeBase(tx, { ...base, red: { ...red, since: tx.now } });
  if (!red.is_doubted) announceRed(tx, base, red);
}

export function confirmRed(tx: Tx, base: Base): void {
  if (!base.red?.is_doubted) return;
  bases.put(tx, { ...base, red: { ...base.red, is_doubted: false } });
  announceRed(tx, base, base.red);
}

function announceRed(tx: Tx, base: Base, red: Omit<RedBase, "since">): void {
  record(
    tx,
    "base_red",
    `${base.branch} is red at ${short(red.sha)}, so landings pause. ${red.reason}`,
    { project: base.project },
  );
}

export function noteBaseRerun(tx: Tx, base: Base, rerun: Rerun): void {
  if (base.red) bases.put(tx, { ...base, red: { ...base.red, rerun } });
}

export function clearRed(tx: Tx, base: Base): void {
  if (base.red === null) return;
  changeBase(tx, { ...base, red: null });
  if (!base.red.is_doubted)
    record(tx, "base_green", `${base.branch} is no longer red, so it holds no landing.`, {
      project: base.project,
    });
}

export function markLanded(tx: Tx, base: Base): void {
  clearRed(tx, base);
  // From now on, a task's failure may be one that it inherited.
  if (!base.was_green) changeBase(tx, { ...base, red: null, was_green: true });
}

function changeBase(tx: Tx, base: Base): void {
  bases.put(tx, base);
  touchSubmitted(tx, base.project);
  tx.touch("line", `${base.project} ${base.branch}`);
  tx.touch("remote", base.project);
}

export function touchSubmitted(tx: Tx, project: string): void {
  for (const state of ["gating", "landing"] as const) {
    for (const { id } of listProjectTasks(tx, project, state, -1)) tx.touch("task", id);
  }
}

/** The checks of a new tip are watched next, to learn whether the base is red. */
export function noteTip(tx: Tx, project: string, branch: string, tip: string | null): void {
  bases.put(tx, { ...readBase(tx, project, branch), tip });
}

export function noteSeen(tx: Tx, project: string, { branch, sha }: Commit): void {
  bases.put(tx, { ...readBase(tx, project, branch), last_seen: sha });
  tx.touch("remote", project);
}

export function redBaseHolds(tx: Tx, project: string): Hold[] {
  return listRedBases(tx, project).map(({ branch, red }) => ({
    kind: "base_red",
    reason: `${branch} is red. ${red?.reason}`,
  }));
}
