import { MINUTE_MS } from "../../contract/limits.ts";
import type { Commit, ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { retireWorktree } from "../git/retire.ts";
import { findTaskRecord } from "../git/task-record.ts";
import { findSaved, findWorktree, pushCheckpoint, saveWorktree } from "../git/worktree.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "./context.ts";

const GC_EVERY_MS = MINUTE_MS;

export async function checkpoint(
  context: JobContext,
  spec: SpecOf<"checkpoint">,
): Promise<ResultOf<"checkpoint">> {
  const { task } = spec;
  const mirror = await openMirror(context, spec.repository);
  const checkout = findWorktree(context, mirror, task);
  const branch = findTaskRecord(context.paths, task)?.branch;
  if (checkout && branch) {
    await saveWorktree(mirror, checkout, { task, branch, message: "Keep unfinished work" });
  }
  const sha = await findSaved(mirror, task);
  if (sha !== undefined) await pushCheckpoint(mirror, spec.checkpoint, sha);
  return { kind: "checkpoint", sha: sha ?? null };
}

export async function clean(
  context: JobContext,
  spec: SpecOf<"clean">,
): Promise<ResultOf<"clean">> {
  const mirror = await openMirror(context, spec.repository);
  const retired = await retireWorktree(context, mirror, spec);
  for (const branch of spec.branches) await deleteBranch(mirror, spec, branch);
  await mirror.remember(`gc ${Math.floor(Date.now() / GC_EVERY_MS)}`, async () => {
    return (await mirror.git.attempt(["gc", "--auto", "--quiet"])).stdout;
  });
  return { kind: "clean", ...retired };
}

async function deleteBranch(mirror: Mirror, spec: SpecOf<"clean">, commit: Commit): Promise<void> {
  const { sha, branch } = commit;
  if (sha !== spec.merged_head) {
    if (!(await mirror.obtain(commit))) return;
    await mirror.git(["update-ref", `refs/sluice/kept/${spec.task}/${sha}`, sha]);
  }
  // A branch that has moved, or that the remote will not let go, is someone's to keep.
  const outcome = await mirror.push([{ branch, from: sha, to: null }]);
  if (outcome.state === "failed") throw new HostError(outcome.reason);
}
