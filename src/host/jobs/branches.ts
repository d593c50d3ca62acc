import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { describeRevision } from "../git/facts.ts";
import { findFork, listMergedBases } from "../git/fork.ts";
import { commit, findMergeBase } from "../git/history.ts";
import { applyChange } from "../git/merge.ts";
import { openMirror } from "../git/mirror.ts";
import { maskSecrets } from "../secrets/find.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

export async function inspect(
  context: JobContext,
  spec: SpecOf<"inspect">,
): Promise<ResultOf<"inspect">> {
  const mirror = await openMirror(context, spec.repository);
  const sha = (await mirror.tips([spec.branch])).get(spec.branch);
  if (sha === undefined) return { kind: "inspect", facts: null };
  const baseSha = await mirror.requireTip(spec.base);
  await mirror.require({ sha, branch: spec.branch });
  const merged = await listMergedBases(mirror, sha, { branch: spec.base, sha: baseSha });
  const fork = await findFork(mirror, baseSha, sha, [...spec.forks, ...merged]);
  return { kind: "inspect", facts: await describeRevision(mirror, fork) };
}

export async function createBranch(
  context: JobContext,
  spec: SpecOf<"branch">,
): Promise<ResultOf<"branch">> {
  const mirror = await openMirror(context, spec.repository);
  const existing = (await mirror.tips([spec.branch])).get(spec.branch);
  const fork = await mirror.requireTip(spec.from);
  if (existing !== undefined) {
    await mirror.require({ sha: existing, branch: spec.branch });
    return {
      kind: "branch",
      sha: existing,
      fork: (await findMergeBase(mirror, fork, existing)) || fork,
    };
  }

  let sha = fork;
  if (spec.revert) {
    const { before, after, message } = spec.revert;
    await mirror.require({ sha: after, branch: spec.from });
    const { tree, conflicts } = await applyChange(mirror, { onto: sha, from: after, to: before });
    if (conflicts.length > 0) return { kind: "branch", sha: null, fork };
    sha = await commit(mirror, { tree, parents: [sha], message: await maskSecrets(message) });
  }
  const outcome = await mirror.push([{ branch: spec.branch, from: null, to: sha }]);
  if (outcome.state === "pushed") return { kind: "branch", sha, fork };
  throw new HostError(`The branch ${spec.branch} could not be created: ${outcome.reason}`);
}
