import { type Commit, landingBranch, type SpecOf } from "../../contract/jobs/index.ts";
import type { Mirror } from "../git/mirror.ts";
import { HostError } from "../wording/host-error.ts";

export function candidateOf(spec: SpecOf<"land">): Commit {
  return { sha: spec.passengers.at(-1)?.sha ?? spec.base_sha, branch: landingBranch(spec.landing) };
}

/**
 * A landing's branch at its candidate is the permission to land. Pointing it at the old base
 * revokes that for a machine that wakes later, and keeps a late builder from creating it again.
 */
export async function fence(mirror: Mirror, spec: SpecOf<"land">): Promise<void> {
  const { sha, branch } = candidateOf(spec);
  // A landing whose first tasks have merged without it does not hold its new base.
  if (!(await mirror.obtain({ sha: spec.base_sha, branch: spec.base })))
    await mirror.require({ sha: spec.base_sha, branch });
  const outcome = await mirror.push([{ branch, from: sha, to: spec.base_sha }]);
  if (outcome.state === "pushed" || outcome.state === "stale") return;
  throw new HostError(
    `The landing cannot be called off until ${branch} can be pushed: ${outcome.reason}`,
  );
}

export async function removeLandingBranch(mirror: Mirror, landing: string): Promise<void> {
  const branch = landingBranch(landing);
  const from = (await mirror.tips([branch])).get(branch);
  if (from === undefined) return;
  const outcome = await mirror.push([{ branch, from, to: null }]);
  if (outcome.state === "failed") throw new HostError(outcome.reason);
}
