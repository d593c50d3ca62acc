import type { JobSpec } from "../../contract/jobs/index.ts";
import type { Assignment, SyncReply } from "../../contract/sync.ts";

const MOST_UNTIDY_PER_SLOT = 8;

/** What planning needs to know of a job that the host holds. */
export interface Held {
  readonly id: string;
  readonly attempt: number;
  readonly spec: JobSpec;
  /** An `abandoned` job is no longer reported, but keeps its slot and worktree until it ends. */
  readonly state: "waiting" | "running" | "abandoned" | "finished";
  /** The workspace's last request to end this launch. */
  readonly stop?: Assignment["stop"];
  /** A check that nothing is sure to need. */
  readonly is_spare?: boolean;
}

export interface SyncPlan<Job> {
  /** New jobs, to hold as `waiting`. */
  readonly accept: readonly (Assignment & { spec: JobSpec })[];
  /** Running jobs that the workspace no longer wants. Their results are never reported. */
  readonly abandon: readonly Job[];
  /** Acknowledged results, and jobs that were withdrawn before they started. */
  readonly forget: readonly Job[];
  /** Launches with a request to stop, a new budget or messages, and checks that have become spare or needed. */
  readonly steer: readonly { job: Job; assignment: Assignment }[];
}

export function jobKey(job: { readonly id: string; readonly attempt: number }): string {
  return `${job.id}-${job.attempt}`;
}

/** Compares the jobs held for one link with everything that its workspace says to hold. */
export function planSync<Job extends Held>(held: readonly Job[], reply: SyncReply): SyncPlan<Job> {
  if (reply.is_stale) return { accept: [], abandon: [], forget: [], steer: [] };

  const wanted = new Map(reply.jobs.map((assignment) => [jobKey(assignment), assignment]));
  const heldKeys = new Set(held.map(jobKey));
  const extra = held.filter((job) => !wanted.has(jobKey(job)));
  return {
    accept: reply.jobs.flatMap(({ spec, ...assignment }) =>
      spec && !heldKeys.has(jobKey(assignment)) ? [{ ...assignment, spec }] : [],
    ),
    abandon: extra.filter((job) => job.state === "running"),
    forget: extra.filter((job) => job.state === "waiting" || job.state === "finished"),
    steer: held.flatMap((job) => {
      const assignment = wanted.get(jobKey(job));
      const isLive = job.state === "waiting" || job.state === "running";
      const hasNews =
        assignment?.stop !== undefined ||
        assignment?.budget_usd !== undefined ||
        Boolean(assignment?.messages?.length) ||
        assignment?.is_spare !== job.is_spare;
      return assignment && isLive && hasNews ? [{ job, assignment }] : [];
    }),
  };
}

/**
 * Chooses the waiting jobs that start now, from those of all links in order of arrival. Launches
 * and checks each have `slots` places, tidying has at most one, and jobs that share a folder run one after another.
 * Spare checks take no place: `planSpare` decides about them.
 */
export function planStarts<Job extends Held>(all: readonly Job[], slots: number): Job[] {
  const held = all.filter(({ is_spare }) => !is_spare);
  const used = { launch: 0, check: 0, clean: 0 };
  const places = { launch: slots, check: slots, clean: placesForTidying(held, slots) };
  const busyFolders = new Set<string>();
  const occupy = (job: Job) => {
    const pool = poolOf(job);
    if (pool) used[pool] += 1;
    busyFolders.add(folderOf(job));
  };
  held.filter((job) => job.state === "running" || job.state === "abandoned").forEach(occupy);

  const waiting = held.filter((job) => job.state === "waiting");
  const starts: Job[] = [];
  for (const job of waiting.toSorted((a, b) => Number(goesFirst(b)) - Number(goesFirst(a)))) {
    const pool = poolOf(job);
    const hasRoom = !pool || used[pool] < places[pool] || needsNoSlot(job);
    if (hasRoom && !busyFolders.has(folderOf(job))) {
      starts.push(job);
      occupy(job);
    }
    // Even unstarted it keeps its place, so that a later job cannot overtake it in its folder.
    busyFolders.add(folderOf(job));
  }
  return starts;
}

/**
 * Spare checks run in whatever the others leave of `room`. When that shrinks, the newest are stopped,
 * and wait to begin again.
 */
export function planSpare<Job extends Held>(
  held: readonly Job[],
  room: number,
): { start: Job[]; stop: Job[] } {
  const checks = held.filter(
    (job) => poolOf(job) === "check" && (job.state === "waiting" || job.state === "running"),
  );
  const [running = [], waiting = []] = (["running", "waiting"] as const).map((wanted) =>
    checks.filter(({ is_spare, state }) => is_spare && state === wanted),
  );
  const left = Math.max(0, room - (checks.length - running.length - waiting.length));
  return { stop: running.slice(left), start: waiting.slice(0, Math.max(0, left - running.length)) };
}

/** Nobody waits for tidying, so on a full machine it gives way, until much of it has piled up. */
function placesForTidying(held: readonly Held[], slots: number): number {
  const count = (kind: JobSpec["kind"], states: readonly Held["state"][]) =>
    held.filter(({ spec, state }) => spec.kind === kind && states.includes(state)).length;
  const isFull = slots > 0 && count("launch", ["running"]) + count("check", ["running"]) >= slots;
  return isFull && count("clean", ["waiting"]) <= MOST_UNTIDY_PER_SLOT * slots ? 0 : 1;
}

function poolOf({ spec: { kind } }: Held): "launch" | "check" | "clean" | null {
  if (kind === "proof") return "check";
  return kind === "launch" || kind === "check" || kind === "clean" ? kind : null;
}

/** A launch that is told to stop before it began has only that to report. */
function needsNoSlot({ spec, stop }: Held): boolean {
  return spec.kind === "launch" && (spec.is_urgent || stop !== undefined);
}

function goesFirst({ spec }: Held): boolean {
  if (spec.kind === "check") return spec.is_urgent;
  return spec.kind === "launch" && spec.role === "reviewer";
}

function folderOf({ id, spec }: Held): string {
  if ("place" in spec && spec.place.kind === "worktree") return `task ${spec.place.task}`;
  if ("task" in spec && spec.kind !== "preview") return `task ${spec.task}`;
  return spec.kind === "launch" ? `session ${spec.session}` : `job ${id}`;
}
