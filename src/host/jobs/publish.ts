import type { Pull, ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import type { Forge } from "../forges/forge.ts";
import { openForge } from "../forges/index.ts";
import { describeRevision } from "../git/facts.ts";
import { isAncestor } from "../git/history.ts";
import { pushLargeFiles } from "../git/lfs.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "./context.ts";

export async function publish(
  context: JobContext,
  spec: SpecOf<"publish">,
): Promise<ResultOf<"publish">> {
  const mirror = await openMirror(context, spec.repository);
  const { sha } = spec.head;
  await mirror.require(spec.head);
  await pushLargeFiles(mirror, sha);
  const [rival, facts] = await Promise.all([
    advanceBranch(mirror, spec.branch, spec.published, sha),
    mirror.requireTip(spec.base).then((baseSha) => describeRevision(mirror, baseSha, sha)),
  ]);
  if (rival) return { kind: "publish", outcome: { state: "branch_moved", sha: rival } };

  const forge = await openForge(spec.repository);
  const pull = forge && (await ensurePull(forge, spec));
  return { kind: "publish", outcome: { state: "published", facts, pull } };
}

/** Moves a branch to `to`, unless that would drop someone else's commit, which it then gives. */
export async function advanceBranch(
  mirror: Mirror,
  branch: string,
  from: string | null,
  to: string,
): Promise<string | undefined> {
  let outcome = await mirror.push([{ branch, from, to }]);
  if (outcome.state === "stale") {
    const tip = (await mirror.tips([branch])).get(branch) ?? null;
    if (tip !== null) {
      await mirror.require({ sha: tip, branch });
      if (!(await isAncestor(mirror, tip, to))) return tip;
    }
    outcome = await mirror.push([{ branch, from: tip, to }]);
  }
  if (outcome.state === "pushed") return undefined;
  throw new HostError(`The branch ${branch} could not be pushed: ${outcome.reason}`);
}

/** Looking first makes a lost reply harmless. */
async function ensurePull(forge: Forge, spec: SpecOf<"publish">): Promise<Pull> {
  const { branch, base, title, body } = spec;
  const existing = await forge.findPull(branch);
  if (!existing) return forge.openPull({ branch, base, title, body });
  await forge.editPull(existing.number, { body });
  return existing;
}
