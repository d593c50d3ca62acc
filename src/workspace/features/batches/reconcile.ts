import { addUsage, describeCost, NO_USAGE } from "../../../contract/cost.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { plural } from "../../../contract/words.ts";
import { listed, record, type Tx } from "../../kernel/index.ts";
import { stopWorkers } from "./halting.ts";
import { advanceIntegration, offerIntegration } from "./integration.ts";
import { advancePlanning } from "./planning.ts";
import { having, idsOf, listStandings, type Standing } from "./standing.ts";
import { type Batch, batches, configOf, findBatch, findNewestBatch } from "./store.ts";

/** The queue runs the packets. This only follows the waves, and notices when all is at rest. */
export function reconcileBatch(tx: Tx, id: string): void {
  const batch = findBatch(tx, id);
  if (!batch) return;
  if (batch.state === "launching" || batch.state === "planning") return advancePlanning(tx, batch);
  if (batch.wants_integration) return advanceIntegration(tx, batch);
  if (batch.config === null || batch.state === "completed") return;

  const standings = listStandings(tx, batch);
  const running = having(standings, "running");
  followWaves(tx, batch, standings);
  if (batch.state === "stopped") stopWorkers(tx, batch, running);
  const mayStartMore = batch.state === "running" && having(standings, "pending").length > 0;
  if (running.length === 0 && !mayStartMore && batch.ended_at === null)
    comeToRest(tx, batch, standings);
}

/** A batch that was started before its project was verified goes on when it is. */
export function touchStartingBatch(tx: Tx, project: string): void {
  const batch = findNewestBatch(tx, project);
  if (batch?.state === "launching") tx.touch("batch", batch.id);
}

function followWaves(tx: Tx, batch: Batch, standings: readonly Standing[]): void {
  const wave = having(standings, "pending", "running")[0]?.run.wave ?? batch.wave;
  if (wave === batch.wave) return;
  batches.update(tx, batch, { wave });
  record(
    tx,
    "batch_changed",
    `The batch ${batch.branch} is in wave ${wave} of ${standings.at(-1)?.run.wave}.`,
    { project: batch.project },
  );
  if (!configOf(batch).strict_waves) return;
  for (const { run, task } of having(standings, "pending"))
    if (run.wave === wave) tx.touch("task", task.id);
}

function comeToRest(tx: Tx, batch: Batch, standings: readonly Standing[]): void {
  const isWhole =
    standings.length > 0 && having(standings, "succeeded", "skipped").length === standings.length;
  const isStopped = batch.state === "stopping" || batch.state === "stopped";
  const state = isWhole ? "completed" : isStopped ? "stopped" : "paused";
  const summary = summarize(tx, { ...batch, state }, standings);
  const rested = batches.update(tx, batch, { state, summary, ended_at: tx.now });
  record(tx, "batch_changed", summary, { project: batch.project });
  offerIntegration(tx, rested, having(standings, "succeeded").length);
}

function summarize(tx: Tx, batch: Batch, standings: readonly Standing[]): string {
  const minutes = Math.max(1, Math.round((tx.now - batch.created_at) / MINUTE_MS));
  const cost = describeCost(
    standings.reduce((sum, { task }) => addUsage(sum, task.usage), NO_USAGE),
  );
  const others = (["failed", "stalled", "blocked", "skipped", "pending"] as const).flatMap(
    (status) => {
      const ids = idsOf(having(standings, status));
      return ids.length > 0 ? ` ${ids.length} ${status}: ${listed(ids, 8)}.` : [];
    },
  );
  const landed = `${having(standings, "succeeded").length} of ${plural(standings.length, "packet")} landed`;
  const spent = cost === undefined ? "" : ` (cost: ${cost})`;
  return `The batch ${batch.branch} is ${batch.state}: ${landed} in ${minutes} min${spent}.${others.join("")}`;
}
