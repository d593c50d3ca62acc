import type { Commit, ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { isWithin } from "../git/fork.ts";
import { hasCommit } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { retireWorktree } from "../git/retire.ts";
import { setAside } from "../git/set-aside.ts";
import { trimStore } from "../store/eviction.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

const GC_EVERY_MS = MINUTE_MS;
const TRIM_EVERY_MS = 15 * MINUTE_MS;

export async function clean(
  context: JobContext,
  spec: SpecOf<"clean">,
): Promise<ResultOf<"clean">> {
  const mirror = await openMirror(context, spec.repository);
  const retired = await retireWorktree(mirror, spec);
  for (const branch of spec.branches) await deleteBranch(mirror, spec, branch);
  await mirror.remember(`gc ${Math.floor(Date.now() / GC_EVERY_MS)}`, async () => {
    return (await mirror.git.attempt(["gc", "--auto", "--quiet"])).stdout;
  });
  await mirror.remember(`trim ${Math.floor(Date.now() / TRIM_EVERY_MS)}`, async () => {
    context.afterwards(trimStore(context));
    return "";
  });
  return { kind: "clean", ...retired };
}

async function deleteBranch(mirror: Mirror, spec: SpecOf<"clean">, commit: Commit): Promise<void> {
  const { sha, branch } = commit;
  if (sha !== spec.merged_head) {
    if (!(await mirror.obtain(commit))) return;
    const { merged_head } = spec;
    const hasMerged =
      merged_head !== null &&
      (await hasCommit(mirror, merged_head)) &&
      (await isWithin(mirror, sha, merged_head, []));
    if (!hasMerged)
      await setAside(mirror, spec.task, sha, `Its checkpoint ${branch}, which is not what merged.`);
  }
  // A branch that has moved, or that the remote will not let go, is someone's to keep.
  const outcome = await mirror.push([{ branch, from: sha, to: null }]);
  if (outcome.state === "failed") throw new HostError(outcome.reason);
}
