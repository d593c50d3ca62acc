import type { BatchConfig, Packet, PlanProblem, ResultOf } from "../../../contract/jobs/index.ts";
import { LIMITS, MINUTE_MS } from "../../../contract/limits.ts";
import { GateName } from "../../../contract/views/tasks.ts";
import { plural } from "../../../contract/words.ts";
import { wavesOf } from "../../../packets/graph.ts";
import { rankPackets } from "../../../packets/schedule.ts";
import { type JobRequest, needsOf, runJob } from "../../core/machines/index.ts";
import { getProject, type Project, policyOf, repositoryOf } from "../../core/projects/index.ts";
import { SLUICE } from "../../core/sessions/index.ts";
import { isOpen, type TaskRequest } from "../../core/tasks/index.ts";
import { addEdge, addTask, endTask } from "../../core/work/index.ts";
import { assertFound, clip, listed, record, type Tx } from "../../kernel/index.ts";
import { assignmentOf } from "./brief.ts";
import { listStandings } from "./standing.ts";
import {
  type Batch,
  batches,
  configOf,
  findLastBegun,
  ownerOf,
  runs,
  updateBatch,
} from "./store.ts";

type Read = ResultOf<"read_packets">;

export function readRequest(
  project: Project,
  base: string,
  target: string,
): Omit<JobRequest<"read_packets">, "owner"> {
  return {
    kind: "read_packets",
    key: `${project.id} ${base} ${target}`,
    needs: needsOf(project, ["work", "merge"], project.machine),
    spec: () => ({
      repository: repositoryOf(project),
      base,
      target,
      checkout: policyOf(project).checkout,
    }),
  };
}

export function describeProblem({ file, line, message }: PlanProblem): string {
  return `${file}:${line}: ${message}`;
}

/** Has a host read the packets, then makes the batch's branch, and only then its tasks. */
export function advancePlanning(tx: Tx, batch: Batch): void {
  const project = getProject(tx, batch.project);
  if (!project.facts) return;
  const base = batch.base ?? project.facts.base;
  if (batch.planned === null) {
    const read = runJob(tx, { ...readRequest(project, base, batch.target), owner: ownerOf(batch) });
    if (read) takePlan(tx, batch, base, read);
    return;
  }
  const made = runJob(tx, {
    owner: ownerOf(batch),
    kind: "branch",
    key: batch.branch,
    needs: needsOf(project, ["work", "merge"]),
    spec: () => ({
      repository: repositoryOf(project),
      branch: batch.branch,
      from: base,
      revert: null,
    }),
  });
  if (!made) return;
  supersede(tx, findLastBegun(tx, project.id));
  addPackets(tx, batch, project, batch.planned);
  updateBatch(tx, batch, { state: "running", planned: null, fork: made.fork });
  record(
    tx,
    "batch_changed",
    `The batch ${batch.branch} began, with ${plural(batch.planned.length, "packet")}.`,
    { project: batch.project },
  );
}

/** What an earlier batch left open is dropped, but only for a batch that really begins. */
function supersede(tx: Tx, earlier: Batch | undefined): void {
  if (!earlier) return;
  for (const { task } of listStandings(tx, earlier))
    if (isOpen(task)) endTask(tx, task, "dropped", "A new batch was started.");
  tx.touch("batch", earlier.id);
}

function objectionsTo({ target, expected }: Batch, packets: readonly Packet[]): string[] {
  const read = new Set(packets.map(({ id }) => id));
  const seen = new Set(expected ?? read);
  const added = [...read].filter((id) => !seen.has(id));
  const gone = [...seen].filter((id) => !read.has(id));
  const changes = [
    added.length > 0 && `New: ${listed(added)}.`,
    gone.length > 0 && `No longer pending: ${listed(gone)}.`,
  ].filter(Boolean);
  if (changes.length === 0) return read.size > 0 ? [] : [`No packet is pending in: ${target}`];
  return [
    `The packets have changed since you saw the plan, so nothing was started. ${changes.join(" ")} Plan the batch again.`,
  ];
}

function takePlan(
  tx: Tx,
  batch: Batch,
  base: string,
  { config, packets, problems, warnings }: Read,
): void {
  const errors = problems.length > 0 ? problems.map(describeProblem) : objectionsTo(batch, packets);
  if (errors.length === 0) {
    updateBatch(tx, batch, { state: "planning", base, config, warnings, planned: packets });
    return;
  }
  batches.update(tx, batch, { state: "failed", base, errors, warnings, ended_at: tx.now });
  record(
    tx,
    "batch_changed",
    `The batch in ${getProject(tx, batch.project).name} did not start. ${errors.join(" ")}`,
    { project: batch.project },
  );
}

function addPackets(tx: Tx, batch: Batch, project: Project, packets: readonly Packet[]): void {
  const config = configOf(batch);

  const waveOf = new Map(
    wavesOf(packets).flatMap((wave, index) => wave.map(({ id }) => [id, index + 1] as const)),
  );
  const taskOf = new Map<string, string>();

  // The queue takes the oldest first. A packet outranks all that need it, so those come later.
  for (const packet of rankPackets(packets, config)) {
    const { id: task } = addTask(tx, {
      project,
      name: clip(`${packet.id} ${packet.name}`, LIMITS.name_chars),
      prompt: assignmentOf(packet),
      author: SLUICE,
      base: batch.branch,
      series: batch.id,
      armedBy: batch.operator,
      requestedBy: batch.requested_by,
      request: requestOf(project, config, packet),
    });
    taskOf.set(packet.id, task);
    for (const id of packet.needs) {
      addEdge(tx, {
        task,
        needs: assertFound(taskOf.get(id), "an earlier packet"),
        until: "merged",
      });
    }
    runs.insert(tx, {
      task,
      batch: batch.id,
      packet,
      wave: waveOf.get(packet.id) ?? 1,
      lane: null,
      progress: { step: null, ticked: 0, boxes: packet.boxes },
      is_done: false,
      has_stalled: false,
      iterations: 0,
      idle_iterations: 0,
      most_ticked: 0,
      crashes: 0,
      reviews: [],
      baseline: null,
      review: null,
    });
  }
}

/** The other gates judge the batch once, when it is integrated. */
const JUDGES_EACH_PACKET: Record<GateName, boolean> = {
  ci: true,
  proof: false,
  review: false,
  scope: false,
  protected: false,
  message: false,
  mergeable: true,
  blocked: true,
  stack: true,
  base: true,
};

function requestOf(project: Project, config: BatchConfig, { folder }: Packet): TaskRequest {
  const commands = [config.merge.verify ?? policyOf(project).check ?? []].flat();
  const command =
    commands.length > 1 ? commands.map((one) => `(${one}\n)`).join(" && ") : commands[0];
  const deferred = GateName.options.filter((gate) => !JUDGES_EACH_PACKET[gate]);
  return {
    part_of: "batch",
    progress: { file: `${folder}/STATUS.md`, stall_ms: config.stall_timeout * MINUTE_MS },
    check: command ? { command, timeout_ms: config.merge.timeout_minutes * MINUTE_MS } : undefined,
    gates_off: command ? deferred : [...deferred, "ci"],
    has_no_pull: true,
  };
}
