import type { RevisionFacts } from "../../../contract/jobs/index.ts";
import { plural } from "../../../contract/words.ts";
import { type Ask, findAsk, raiseAsk, withdrawAsk } from "../../core/asks/index.ts";
import { type JobRequest, needsOf, runJob } from "../../core/machines/index.ts";
import { getProject, type Project, repositoryOf } from "../../core/projects/index.ts";
import { SLUICE } from "../../core/sessions/index.ts";
import { getTask, isOpen, type Task } from "../../core/tasks/index.ts";
import { addTask } from "../../core/work/index.ts";
import { assertFound, listed, paragraphs, record, type Tx } from "../../kernel/index.ts";
import { having, listStandings } from "./standing.ts";
import {
  type Batch,
  batches,
  configOf,
  countPackets,
  getBatch,
  ownerOf,
  updateBatch,
} from "./store.ts";

type Mode = "fast-forward" | "merge" | "pr";

const METHODS = { "fast-forward": "fast_forward", merge: "merge", pr: undefined } as const;

function forksOf({ fork }: Batch): string[] {
  return fork === null ? [] : [fork];
}

export function inspectRequest(
  project: Project,
  batch: Batch,
  base: string,
): Omit<JobRequest<"inspect">, "owner"> {
  return {
    kind: "inspect",
    key: `${batch.id} ${base}`,
    needs: needsOf(project, ["work", "merge"]),
    spec: () => ({
      repository: repositoryOf(project),
      forks: forksOf(batch),
      base,
      branch: batch.branch,
    }),
  };
}

/** The task that is taking the batch to the base, or has done so. */
export function findIntegration(tx: Tx, batch: Batch): Task | undefined {
  const task = batch.integration === null ? undefined : getTask(tx, batch.integration);
  return task && (isOpen(task) || task.state === "merged") ? task : undefined;
}

/** Why not even force takes the batch to the base. */
export function obstacleToIntegration(tx: Tx, batch: Batch): string | undefined {
  if (batch.ended_at === null) return "Wait until its packets have ended, or abort it.";
  if (countPackets(tx, batch).succeeded === 0) return "No packet of it has landed.";
  const earlier = findIntegration(tx, batch);
  return earlier && `The task ${earlier.name} integrates it, and is ${earlier.state}.`;
}

/** Rules that could not be read are not the same as none. */
export function mayBeProtected({ facts, policy }: Project): boolean {
  return Boolean(policy.forge) && facts?.rules?.is_protected !== false;
}

export function objectionTo(
  batch: Batch,
  base: string,
  mode: Mode,
  facts: RevisionFacts | null,
): string | undefined {
  if (!facts) return `The branch ${batch.branch} no longer exists.`;
  if (facts.files.length === 0) return `${batch.branch} holds nothing that ${base} lacks.`;
  if (mode === "pr") return undefined;
  if (facts.conflicts.length > 0) {
    return `${batch.branch} conflicts with ${base} in ${listed(facts.conflicts)}. Use the mode pr, in which an agent resolves that.`;
  }
  const isBehind = mode === "fast-forward" && facts.merge_base !== facts.base_sha;
  return isBehind
    ? `${base} has moved on, so it cannot be fast-forwarded. Use the mode merge or pr.`
    : undefined;
}

/** The batch's branch becomes the head of one ordinary task, which every gate judges. */
export function integrate(tx: Tx, batch: Batch, base: string, mode: Mode, armedBy: string): Task {
  const landed = having(listStandings(tx, batch), "succeeded").map(({ run }) => run.packet);
  const list = landed.slice(0, 200).map(({ id, name, folder }) => `- ${id}: ${name} (${folder})`);
  const task = addTask(tx, {
    project: getProject(tx, batch.project),
    name: `Integrate ${plural(landed.length, "packet")} of batch ${batch.id.slice(0, 6)}`,
    prompt: paragraphs(
      "This branch gathers these packets. Each folder's PROMPT.md says what was asked.",
      list.join("\n"),
    ),
    author: SLUICE,
    base,
    branch: batch.branch,
    forks: forksOf(batch),
    intake: { kind: "branch" },
    isWritten: true,
    armedBy,
    requestedBy: batch.requested_by,
    request: { method: METHODS[mode], has_no_pull: mode !== "pr" },
  });
  updateBatch(tx, batch, { integration: task.id, wants_integration: false });
  withdrawAsk(tx, findAsk(tx, askKey(batch)));
  record(tx, "batch_changed", `${batch.branch} was queued to merge into ${base} (${mode}).`, {
    task: task.id,
  });
  return task;
}

function askKey(batch: Batch): string {
  return `batch:${batch.id}:integration`;
}

export function offerIntegration(tx: Tx, batch: Batch, successes: number): void {
  const { integration } = configOf(batch);
  if (integration === "manual") return;
  if (batch.state !== "completed" || successes === 0) {
    const cause = batch.state === "completed" ? "no packet succeeded" : `it is ${batch.state}`;
    record(tx, "batch_changed", `The integration of ${batch.branch} is skipped, since ${cause}.`, {
      project: batch.project,
    });
  } else if (integration === "auto") {
    updateBatch(tx, batch, { wants_integration: true });
  } else {
    const how = mayBeProtected(getProject(tx, batch.project))
      ? "as a pull request"
      : "by fast-forward, or else by a merge";
    raiseAsk(tx, {
      key: askKey(batch),
      kind: "integration",
      subject: batch.id,
      project: batch.project,
      title: `Integrate ${batch.branch} into ${batch.base}?`,
      detail: paragraphs(
        batch.summary,
        `Approve to take it through the gates ${how}. Decline to leave the branch as it is.`,
      ),
    });
  }
}

export function answerIntegrationAsk(tx: Tx, ask: Ask): void {
  if (ask.subject === null || ask.answer !== "approve") return;
  updateBatch(tx, getBatch(tx, ask.subject), { wants_integration: true });
}

export function advanceIntegration(tx: Tx, batch: Batch): void {
  const project = getProject(tx, batch.project);
  const base = assertFound(batch.base, "a completed batch's base");
  const seen = runJob(tx, { ...inspectRequest(project, batch, base), owner: ownerOf(batch) });
  if (!seen) return;

  const modes: Mode[] = mayBeProtected(project) ? ["pr"] : ["fast-forward", "merge", "pr"];
  const mode = modes.find((one) => objectionTo(batch, base, one, seen.facts) === undefined);
  if (mode) return void integrate(tx, batch, base, mode, batch.operator);
  const error = `Its integration is skipped. ${objectionTo(batch, base, "pr", seen.facts)}`;
  batches.update(tx, batch, { wants_integration: false, errors: [error] });
  record(tx, "batch_changed", error, { project: batch.project });
}
