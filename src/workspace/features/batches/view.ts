import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import type {
  BatchPhase,
  BatchSummary,
  Batch as BatchView,
  PacketStatus,
} from "../../../contract/views/batches.ts";
import { jobHolds, projectHolds } from "../../core/machines/index.ts";
import type { Project } from "../../core/projects/index.ts";
import { describeTask } from "../../core/work/index.ts";
import { distinctHolds, holdSaying, reasonOf, type Tx } from "../../kernel/index.ts";
import { adviseOn } from "./advice.ts";
import { findIntegration, obstacleToIntegration } from "./integration.ts";
import { having, listStandings, type Standing } from "./standing.ts";
import { type Batch, countPackets, ownerOf } from "./store.ts";

export function describeBatch(tx: Tx, project: Project, batch: Batch | undefined): BatchView {
  const standings = batch ? listStandings(tx, batch) : [];
  const count = (status: PacketStatus) => having(standings, status).length;
  const failures = having(standings, "failed", "stalled").map(
    ({ run, task }) => `${run.packet.id}: ${task.end_reason}`,
  );
  return {
    id: batch?.id ?? null,
    project: project.name,
    phase: batch ? phaseOf(batch, () => standings) : "idle",
    branch: batch?.branch ?? null,
    base: batch?.base ?? null,
    wave: standings.length > 0 ? (batch?.wave ?? 0) : 0,
    waves: standings.at(-1)?.run.wave ?? 0,
    lanes: batch?.config?.max_lanes ?? 0,
    counts: {
      pending: count("pending") + (batch?.planned?.length ?? 0),
      running: count("running"),
      succeeded: count("succeeded"),
      failed: count("failed"),
      stalled: count("stalled"),
      skipped: count("skipped"),
      blocked: count("blocked"),
    },
    packets: standings.map(describePacket),
    elapsed_ms: batch ? (batch.ended_at ?? tx.now) - batch.created_at : 0,
    errors: [...(batch?.errors ?? []), ...failures],
    warnings: [...(batch?.warnings ?? [])],
    holds: batch ? holdsOf(tx, project, batch, standings) : [],
    ...integrationOf(tx, batch),
    summary: batch?.summary ?? null,
    ...adviseOn(tx, batch),
  };
}

export function summarizeBatch(tx: Tx, batch: Batch): BatchSummary {
  const { id, branch, target, created_at } = batch;
  const phase = phaseOf(batch, () => listStandings(tx, batch));
  return {
    id,
    branch,
    target,
    phase,
    created_at,
    ...countPackets(tx, batch),
    ...integrationOf(tx, batch),
  };
}

function integrationOf(
  tx: Tx,
  batch: Batch | undefined,
): Pick<BatchView, "integration" | "can_integrate"> {
  return {
    integration: (batch && findIntegration(tx, batch)?.id) ?? null,
    can_integrate: batch !== undefined && obstacleToIntegration(tx, batch) === undefined,
  };
}

function describePacket({ run, task, status }: Standing): BatchView["packets"][number] {
  const { id, name, dependencies } = run.packet;
  const isInAnIteration = status === "running" || status === "succeeded";
  return {
    id,
    name,
    task: task.id,
    status,
    wave: run.wave,
    lane: run.lane,
    dependencies,
    ...run.progress,
    iterations: run.iterations + Number(isInAnIteration),
    started_at: task.started_at,
    ended_at: task.ended_at,
  };
}

function phaseOf({ state }: Batch, standings: () => readonly Standing[]): BatchPhase {
  if (state !== "running" && state !== "stopping") return state;
  const running = having(standings(), "running");
  return running.length > 0 && running.every(({ task }) => task.state !== "working")
    ? "merging"
    : "executing";
}

function holdsOf(tx: Tx, project: Project, batch: Batch, standings: readonly Standing[]): Hold[] {
  const running = having(standings, "running");
  // With nothing running, the first packet that could start tells why none does.
  const waiting =
    running.length === 0 && batch.state === "running"
      ? having(standings, "pending").slice(0, 1)
      : [];
  const ofPackets = [...running, ...waiting].flatMap(({ run, task }) =>
    describeTask(tx, task).holds.map((hold) =>
      holdSaying(hold.kind, phrase`${run.packet.id}: ${reasonOf(hold)}`),
    ),
  );
  const ofProject = batch.ended_at === null ? projectHolds(tx, project) : [];
  return distinctHolds([...ofProject, ...jobHolds(tx, ownerOf(batch)), ...ofPackets]);
}
