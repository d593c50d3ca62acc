import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { askHost, cancelJobs } from "../../core/machines/index.ts";
import type { Project } from "../../core/projects/index.ts";
import { taskReply } from "../../core/work/index.ts";
import {
  actorOf,
  assertFound,
  handler,
  notFound,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import { inWrongState, refuseLater, requireBatch, targetOf } from "./calls.ts";
import {
  inspectRequest,
  integrate,
  mayBeProtected,
  objectionTo,
  obstacleToIntegration,
} from "./integration.ts";
import { type Batch, batches, getBatch, ownerOf } from "./store.ts";
import { describeBatch } from "./view.ts";

function requireIntegrable(
  tx: Tx,
  project: Project,
  { branch, force }: { branch?: string; force?: boolean },
): Batch {
  const batch =
    branch === undefined
      ? requireBatch(tx, project)
      : batches.find(tx, "WHERE project = ? AND branch = ?", project.id, branch);
  if (!batch) throw notFound(`No batch of ${project.name} has the branch ${branch}.`);
  const obstacle = obstacleToIntegration(tx, batch);
  if (obstacle) throw inWrongState(batch, obstacle);
  if (force) return batch;
  if (batch.state !== "completed")
    throw inWrongState(batch, phrase`Resume it, or integrate what has landed with \`force\`.`);
  if (batch.base === project.base) return batch;
  throw inWrongState(
    batch,
    phrase`It began from ${batch.base}, but the base is now ${project.base}. Use \`force\` to integrate it there.`,
  );
}

export const handleIntegrate = handler(operations.orchIntegrate, {
  target: targetOf,
  run(tx, project, input) {
    const { mode = "fast-forward" } = input;
    const batch = requireIntegrable(tx, project, input);
    const base = assertFound(project.base ?? batch.base, "a base");
    const seen = askHost(tx, inspectRequest(project, batch, base));
    if ("pending" in seen) return seen;
    const objection = objectionTo(batch, base, mode, seen.facts);
    if (objection) return refuseLater(wrongState(objection));

    cancelJobs(tx, ownerOf(batch));
    // What it left undone goes with its branch, so a new batch may start.
    if (batch.state === "paused") batches.update(tx, batch, { state: "stopped" });
    const task = integrate(tx, batch, base, mode, actorOf(tx));
    const warnings = [
      mode !== "pr" &&
        mayBeProtected(project) &&
        `${base} may be protected, and refuse a direct push. The mode pr opens a pull request.`,
      mode === "pr" &&
        !project.policy.forge &&
        "The project has no forge, so the branch lands like any task's, with no pull request.",
    ].flatMap((warning) => warning || []);
    return (after) => ({
      batch: describeBatch(after, project, getBatch(after, batch.id)),
      ...taskReply(task)(after),
      warnings,
    });
  },
});
