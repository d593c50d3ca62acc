import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { cancelJobs } from "../../core/machines/index.ts";
import type { Project } from "../../core/projects/index.ts";
import { handler, notFound, record, type Tx } from "../../kernel/index.ts";
import { adviseBetweenBatches } from "./advice.ts";
import { inWrongState, reply, requireBatch, targetOf } from "./calls.ts";
import { halt, resume } from "./halting.ts";
import { findIntegration } from "./integration.ts";
import { listStandings } from "./standing.ts";
import {
  type Batch,
  batches,
  findBatch,
  findLastBegun,
  findNewestBatch,
  ownerOf,
  updateBatch,
} from "./store.ts";
import { intervene } from "./supervision.ts";
import { describeBatch, summarizeBatch } from "./view.ts";

const LISTED = 50;

const status = handler(operations.orchStatus, {
  target: targetOf,
  run(tx, project, { batch: id }) {
    const shown = id === undefined ? findNewestBatch(tx, project.id) : findBatch(tx, id);
    if (id !== undefined && shown?.project !== project.id)
      throw notFound(
        phrase`${project.name} has no batch with that id. \`list_batches\` shows them.`,
      );
    const batch = describeBatch(tx, project, shown);
    return { batch: batch.situation === null ? adviseBetweenBatches(tx, project, batch) : batch };
  },
});

const list = handler(operations.listBatches, {
  target: targetOf,
  run: (tx, project) => ({
    batches: batches
      .list(tx, "WHERE project = ? ORDER BY seq DESC LIMIT ?", project.id, LISTED)
      .map((batch) => summarizeBatch(tx, batch)),
  }),
});

const pause = handler(operations.orchPause, {
  target: targetOf,
  run(tx, project) {
    const batch = requireBatch(tx, project);
    if (batch.state !== "running")
      throw inWrongState(batch, "Only one whose packets are running can be paused.");
    halt(tx, batch, "paused");
    record(tx, "batch_changed", `The batch ${batch.branch} was paused.`, {
      project: batch.project,
    });
    return reply(project);
  },
});

/** Starts that came to nothing are forgotten, so that the batch before them is the newest again. */
function takeBatchToResume(tx: Tx, project: Project): Batch {
  const newest = requireBatch(tx, project);
  const begun = findLastBegun(tx, project.id);
  if (!begun || newest.ended_at === null) return newest;
  batches.remove(tx, "WHERE project = ? AND seq > ?", project.id, begun.seq);
  return begun;
}

const resumeBatch = handler(operations.orchResume, {
  target: targetOf,
  run(tx, project, { force = false }) {
    const batch = takeBatchToResume(tx, project);
    if (!["paused", "stopped", "failed"].includes(batch.state))
      throw inWrongState(batch, "There is nothing to resume.");
    if (listStandings(tx, batch).length === 0)
      throw inWrongState(batch, "It was never planned. Start a new one.");
    if (findIntegration(tx, batch))
      throw inWrongState(batch, "Its branch is integrated already. Start a new one.");
    if (batch.state !== "paused" && !force)
      throw inWrongState(batch, phrase`Resume it with \`force\`.`);
    const intervention = { action: "resume", isDestructive: false };
    return reply(
      project,
      intervene(tx, batch, intervention, () => resume(tx, batch, { force })),
    );
  },
});

const abort = handler(operations.orchAbort, {
  target: targetOf,
  run(tx, project, { hard }) {
    const batch = requireBatch(tx, project);
    const isOver =
      ["completed", "failed", "stopped"].includes(batch.state) && batch.ended_at !== null;
    if (isOver) throw inWrongState(batch, "There is nothing to abort.");
    function stop(): void {
      cancelJobs(tx, ownerOf(batch));
      const graceMs = hard ? 0 : (batch.config?.abort_grace_period ?? 0) * 1_000;
      if (batch.config !== null && batch.planned === null)
        halt(tx, batch, "stopped", tx.now + graceMs);
      else updateBatch(tx, batch, { state: "stopped", planned: null, ended_at: tx.now });
      record(tx, "batch_changed", `The batch ${batch.branch} was aborted.`, {
        project: batch.project,
      });
    }
    return reply(project, intervene(tx, batch, { action: "abort", isDestructive: true }, stop));
  },
});

export const steeringHandlers = [status, list, pause, resumeBatch, abort];
