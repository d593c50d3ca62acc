import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { describeRevision } from "../git/facts.ts";
import { type Fork, findFork, mergeOwn, ownRange } from "../git/fork.ts";
import { commit } from "../git/history.ts";
import type { Merged } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { rebase, replay } from "../git/rebase.ts";
import { isSameChange } from "../git/same-change.ts";
import { settleLockfiles } from "../install/lockfiles.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

type Spec = SpecOf<"refresh">;
type Outcome = ResultOf<"refresh">["outcome"];

export async function refresh(context: JobContext, spec: Spec): Promise<ResultOf<"refresh">> {
  const mirror = await openMirror(context, spec.repository);
  const baseSha = await mirror.requireTip(spec.base);
  await mirror.require(spec.head);
  const fork = await findFork(mirror, baseSha, spec.head.sha, spec.forks);
  return { kind: "refresh", outcome: await bringUpToDate(mirror, spec, fork) };
}

async function bringUpToDate(mirror: Mirror, spec: Spec, fork: Fork): Promise<Outcome> {
  const { branch, sha: head } = spec.head;
  const byGit = await mergeOwn(mirror, fork);
  const merged = spec.is_unfit_machine ? byGit : await settleLockfiles(mirror, fork, byGit);
  const sha = await makeHead(mirror, spec, fork, merged);
  if (sha === undefined)
    return { state: "conflict", files: merged.conflicts.slice(0, LIMITS.diff_files) };

  let outcome = await mirror.push([{ branch, from: head, to: sha }]);
  if (outcome.state === "stale") {
    const tip = (await mirror.tips([branch])).get(branch);
    if (tip) return { state: "branch_moved", sha: tip };
    outcome = await mirror.push([{ branch, from: null, to: sha }]);
  }
  // Some remotes allow no force-push, and a merge needs none.
  if (outcome.state === "refused" && spec.method === "rebase" && !fork.isAdrift) {
    return bringUpToDate(mirror, { ...spec, method: "merge" }, fork);
  }
  if (outcome.state !== "pushed")
    throw new HostError(`The branch ${branch} could not be pushed: ${outcome.reason}`);

  const facts = await describeRevision(mirror, await findFork(mirror, fork.tip, sha, spec.forks));
  const is_same_change = await isSameChange(
    mirror,
    { from: spec.judged_from, to: head },
    { from: facts.merge_base, to: sha },
  );
  return { state: "refreshed", facts, is_same_change };
}

/** Undefined for a conflict. */
async function makeHead(
  mirror: Mirror,
  spec: Spec,
  fork: Fork,
  { tree, conflicts }: Merged,
): Promise<string | undefined> {
  if (!fork.isAdrift && fork.sha === fork.tip) return fork.head;
  if (spec.method === "merge" && !fork.isAdrift) {
    const made = { tree, parents: [fork.head, fork.tip], message: `Merge ${spec.base}\n` };
    return conflicts.length > 0 ? undefined : commit(mirror, made);
  }
  if (conflicts.length === 0) return rebase(mirror, fork, { tree });
  // One by one they may apply after all, if the base has some of them. A merge commit cannot.
  const merges = await mirror.git(["rev-list", "--merges", ...ownRange(fork)]);
  return merges === "" ? replay(mirror, fork) : undefined;
}
