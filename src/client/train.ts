// The merge train as the dashboard and the terminal both draw it.
import type { Landing, Line, Output } from "./index.ts";

export type Train = Output<"list_landings">;
export type Stage = "building" | "testing" | "failed" | "merging";
export type ReadyTask = Line["tasks"][number];

export interface Candidate extends Landing {
  readonly stage: Stage;
}

export interface DrawnLine extends Line {
  /** Shortest first, so that a chain of them looks like stairs. */
  readonly candidates: readonly Candidate[];
}

/** An estimate moves with no event to say so: a check that is late delays all behind it. */
export const TRAIN_STALE_MS = 5_000;

function stageOf({ state, has_failed }: Landing): Stage {
  if (state === "committing") return "merging";
  if (has_failed) return "failed";
  return state === "building" ? "building" : "testing";
}

export function arrangeLines({ lines, landings }: Train): DrawnLine[] {
  const open = landings
    .filter(({ ended_at }) => ended_at === null)
    .map((landing) => ({ ...landing, stage: stageOf(landing) }))
    .sort((a, b) => a.tasks.length - b.tasks.length || a.created_at - b.created_at);
  return lines
    .filter(({ tasks }) => tasks.length > 0)
    .map((line) => ({
      ...line,
      candidates: open.filter(
        ({ project, base }) => project === line.project && base === line.base,
      ),
    }));
}

export function listEarlier({ landings }: Train): Landing[] {
  return landings.filter(({ ended_at }) => ended_at !== null);
}

export function holds({ tasks }: Landing, task: ReadyTask): boolean {
  return tasks.some(({ id }) => id === task.id);
}

/** Why the shortest failed candidate failed. The longer ones mostly repeat it. */
export function failureOf({ candidates }: DrawnLine): string | undefined {
  return candidates.find(({ stage }) => stage === "failed")?.reason ?? undefined;
}

/** Follows "lands". It is coarse, as it goes by the length of one earlier check. */
export function whenItLands({ lands_at, is_suspect }: ReadyTask, now: number): string {
  if (lands_at === null) return is_suspect ? "if it is cleared" : "in its turn";
  const seconds = (lands_at - now) / 1_000;
  if (seconds < 5) return "any moment now";
  if (seconds < 55) return `in about ${Math.round(seconds / 10) * 10} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `in about ${minutes} min` : `in about ${Math.round(minutes / 60)} h`;
}
