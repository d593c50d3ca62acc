import type { BuildResult, Passenger, SpecOf } from "../../../contract/jobs/index.ts";
import type { Landing as LandingView } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import { assertFound, isStuck, type Streak, type Subject, type Tx } from "../../kernel/index.ts";
import type { Failure } from "../remote/index.ts";
import { lineOf, tasks } from "../tasks/index.ts";

/** One try at moving a base to a tested candidate. A unique index lets one of a base commit at a time. */
export interface Landing {
  readonly seq: number;
  readonly id: string;
  readonly project: string;
  readonly base: string;
  readonly state: LandingView["state"];
  readonly method: SpecOf<"build">["method"];
  readonly passengers: readonly Passenger[];
  /** It was to hold these too, but they do not merge with those ahead of them. */
  readonly skipped: readonly string[];
  /**
   * - `behind`: its first tasks have landed without it. Its tree still holds, but not its commits.
   * - `overtaken`: the base has gone another way, so it can never land.
   */
  readonly standing: "current" | "behind" | "overtaken";
  /** Recorded once: a rebuild would be a new commit that nothing has tested. */
  readonly build: Pick<BuildResult, "base_sha" | "base_tree" | "steps"> | null;
  /** How the candidate was tested, or how it failed. */
  readonly checks: readonly string[];
  readonly failure: Failure | null;
  /** The owner gave up waiting: fence it at the remote instead of landing it. */
  readonly is_cancelled: boolean;
  /** A void landing's branch is gone from the remote. */
  readonly is_discarded: boolean;
  readonly reason: string | null;
  readonly created_at: number;
  /** When it entered its state. */
  readonly changed_at: number;
}

export const landings = table<Landing, "seq">("landings", {
  key: ["seq"],
  json: ["passengers", "skipped", "build", "checks", "failure"],
  flags: ["is_cancelled", "is_discarded"],
  isCached: true,
});

export const IS_OPEN = "state IN ('building', 'testing', 'committing')";

/** The queue of landings for one base. */
export interface Line {
  readonly project: string;
  readonly base: string;
  /** Tasks known to fail together on this base. */
  readonly suspects: readonly string[];
  /** Each is all that is left of some suspects. It is tested alone, and the others go on without it. */
  readonly accused: readonly string[];
  /** Why the last landing could not move the base, and when to try again. */
  readonly blocked: { reason: string; tries: number; since?: number; retry_at: number } | null;
  /** A forge merged something other than what was tested. Nothing lands until the owner answers. */
  readonly halted_by: string | null;
  /** When a red base was last checked again. */
  readonly rechecked_at: number;
}

const lines = table<Line, "project" | "base">("lines", {
  key: ["project", "base"],
  json: ["suspects", "accused", "blocked"],
  isCached: true,
});

export function readLine(tx: Tx, id: string): Line {
  const [project = "", base = ""] = id.split(" ");
  const stored = lines.get(tx, project, base);
  return (
    stored ?? {
      project,
      base,
      suspects: [],
      accused: [],
      blocked: null,
      halted_by: null,
      rechecked_at: 0,
    }
  );
}

export function lineId({ project, base }: Pick<Line, "project" | "base">): string {
  return `${project} ${base}`;
}

export function updateLine(
  tx: Tx,
  of: Pick<Line, "project" | "base">,
  changes: Partial<Line>,
): void {
  const line = readLine(tx, lineId(of));
  const changed = { ...line, ...changes };
  if (line.blocked && isStuck(streakOf(line.blocked))) tx.touch("stuck");
  if (JSON.stringify(changed) !== JSON.stringify(line)) lines.put(tx, changed);
}

export function ownerOf({ seq }: Landing): Subject {
  return { kind: "landing", id: String(seq) };
}

export function listOpenLandings(
  tx: Tx,
  { project, base }: Pick<Line, "project" | "base">,
): Landing[] {
  return landings
    .list(tx, `WHERE project = ? AND base = ? AND ${IS_OPEN}`, project, base)
    .sort((a, b) => a.seq - b.seq);
}

export function idsAboard({ passengers }: Landing): string[] {
  return passengers.map(({ task }) => task);
}

export function buildOf({ build }: Landing): NonNullable<Landing["build"]> {
  return assertFound(build, "a built candidate");
}

export function moveLanding(
  tx: Tx,
  landing: Landing,
  state: Landing["state"],
  changes: Partial<Landing> = {},
): Landing {
  return landings.update(tx, landing, { ...changes, state, changed_at: tx.now });
}

export function streakOf({ tries, since }: NonNullable<Line["blocked"]>): Streak {
  return { count: tries, since };
}

export function listBlockedLines(tx: Tx): Line[] {
  return lines.list(tx, "WHERE blocked IS NOT NULL");
}

export function touchOpenLandings(tx: Tx): void {
  for (const landing of landings.list(tx, `WHERE ${IS_OPEN}`))
    tx.touch("landing", ownerOf(landing).id);
}

export function touchLines(tx: Tx): void {
  touchOpenLandings(tx);
  for (const task of tasks.list(tx, "WHERE state = 'landing'")) tx.touch("line", lineOf(task));
}
