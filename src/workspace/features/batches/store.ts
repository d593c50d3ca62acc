import type {
  BatchConfig,
  Packet,
  PacketProgress,
  StepReview,
  WorktreePlace,
} from "../../../contract/jobs/index.ts";
import { table } from "../../../storage/table.ts";
import { type Task, tasks } from "../../core/tasks/index.ts";
import { assertFound, type Subject, type Tx } from "../../kernel/index.ts";

export interface Batch {
  readonly seq: number;
  readonly id: string;
  readonly project: string;
  readonly target: string;
  /** The ids of the packets that its starter saw, if they said. */
  readonly expected: readonly string[] | null;
  readonly operator: string;
  readonly requested_by: string | null;
  readonly branch: string;
  readonly base: string | null;
  /** The commit of the base at which its branch began. */
  readonly fork: string | null;
  /** Only what its tasks cannot tell. `stopping` lets the running packets finish. */
  readonly state:
    | "launching"
    | "planning"
    | "running"
    | "paused"
    | "stopping"
    | "stopped"
    | "failed"
    | "completed";
  readonly config: BatchConfig | null;
  /** The packets that were read, until its branch exists and they become tasks. */
  readonly planned: readonly Packet[] | null;
  /** The first wave that has work left. */
  readonly wave: number;
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** When an abort's grace period ends. */
  readonly kill_at: number | null;
  readonly summary: string | null;
  readonly integration: string | null;
  readonly wants_integration: boolean;
  readonly created_at: number;
  /** When it last came to rest. */
  readonly ended_at: number | null;
}

export const batches = table<Batch, "seq">("batches", {
  key: ["seq"],
  json: ["expected", "config", "planned", "errors", "warnings"],
  flags: ["wants_integration"],
});

/** A packet as a task of a batch. */
export interface Run {
  readonly task: string;
  readonly batch: string;
  readonly packet: Packet;
  readonly wave: number;
  /** Set while it runs. */
  readonly lane: number | null;
  readonly progress: PacketProgress;
  readonly is_done: boolean;
  readonly has_stalled: boolean;
  /** Turns that ended without `.DONE`, and how many of those in a row ticked no new box. */
  readonly iterations: number;
  readonly idle_iterations: number;
  readonly most_ticked: number;
  readonly crashes: number;
  /** The verdicts on its steps so far, and the commit at which the step under review began. */
  readonly reviews: readonly StepReview[];
  readonly baseline: string | null;
  /** The review that its worker asked for, until the verdict. */
  readonly review: (Pick<StepReview, "step" | "type"> & { name: string }) | null;
}

export const runs = table<Run, "task">("packets", {
  key: ["task"],
  json: ["packet", "progress", "reviews", "review"],
  flags: ["is_done", "has_stalled"],
});

export function findBatch(tx: Tx, id: string): Batch | undefined {
  return batches.find(tx, "WHERE id = ?", id);
}

export function getBatch(tx: Tx, id: string): Batch {
  return assertFound(findBatch(tx, id), `batch ${id}`);
}

export function findNewestBatch(tx: Tx, project: string): Batch | undefined {
  return batches.find(tx, "WHERE project = ? ORDER BY seq DESC", project);
}

/** The newest that got as far as having packets. */
export function findLastBegun(tx: Tx, project: string): Batch | undefined {
  const hasPackets = "EXISTS (SELECT 1 FROM packets WHERE batch = batches.id)";
  return batches.find(tx, `WHERE project = ? AND ${hasPackets} ORDER BY seq DESC`, project);
}

export function updateBatch(tx: Tx, batch: Batch, changes: Partial<Batch>): Batch {
  tx.touch("batch", batch.id);
  return batches.update(tx, batch, changes);
}

export function configOf(batch: Batch): BatchConfig {
  return assertFound(batch.config, "a planned batch's config");
}

export function ownerOf(batch: Batch): Subject {
  return { kind: "batch", id: batch.id };
}

export function findRun(tx: Tx, task: Task): Run | undefined {
  return task.request.part_of === "batch" ? runs.get(tx, task.id) : undefined;
}

export function listRuns(tx: Tx, batch: Batch): Run[] {
  return runs.list(tx, "WHERE batch = ? ORDER BY wave, packet ->> 'id'", batch.id);
}

export function countPackets(tx: Tx, { id, planned }: Batch): { succeeded: number; total: number } {
  const ofBatch = "INDEXED BY tasks_by_group WHERE series = ?";
  return {
    succeeded: tasks.count(tx, `${ofBatch} AND state = 'merged'`, id),
    total: planned?.length ?? tasks.count(tx, ofBatch, id),
  };
}

export function listRunsInLanes(tx: Tx, batch: string): Run[] {
  return runs.list(tx, "WHERE batch = ? AND lane IS NOT NULL", batch);
}

export function packetTerms(tx: Tx, task: Task): WorktreePlace["packet"] {
  const run = findRun(tx, task);
  return run && { folder: run.packet.folder, reviews: [...run.reviews], baseline: run.baseline };
}
