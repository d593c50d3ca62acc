import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { listChanges } from "../git/diff.ts";
import { treeOf } from "../git/history.ts";
import { openMirror } from "../git/mirror.ts";
import { saveWorktree } from "../git/save.ts";
import { enterWorktree, findEdits, findWorktree } from "../git/worktree.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

/** Does all that a launch does to a worktree, without an agent. */
export async function collect(
  context: JobContext,
  { place, needs_checkpoint }: SpecOf<"collect">,
): Promise<ResultOf<"collect">> {
  const mirror = await openMirror(context, place.repository);
  const { checkout, ...arrival } = await enterWorktree(mirror, place);
  const { state, obstacle } = await saveWorktree(mirror, checkout, place, arrival);
  if (needs_checkpoint && obstacle !== undefined) throw new HostError(obstacle);
  return { kind: "collect", worktree: state };
}

export async function look(
  context: JobContext,
  { repository, task, left_at }: SpecOf<"look">,
): Promise<ResultOf<"look">> {
  const mirror = await openMirror(context, repository);
  const checkout = findWorktree(mirror, task);
  const sha = checkout && (await findEdits(mirror, checkout, task, left_at));
  if (!sha) return { kind: "look", edits: null };
  const files = (await listChanges(mirror, left_at, sha)).map(({ path }) => redact(path));
  return {
    kind: "look",
    edits: { tree: await treeOf(mirror, sha), files: files.slice(0, LIMITS.findings) },
  };
}
