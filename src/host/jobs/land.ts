import {
  type LandResult,
  landingBranch,
  type ResultOf,
  type SpecOf,
} from "../../contract/jobs/index.ts";
import { openForge } from "../forges/index.ts";
import { isAncestor } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { isCheckout, type PushOutcome } from "../git/remote.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";
import { candidateOf, fence, removeLandingBranch } from "./fence.ts";
import { landPulls } from "./land-pulls.ts";

type Spec = SpecOf<"land">;

export async function land(context: JobContext, spec: Spec): Promise<LandResult> {
  const mirror = await openMirror(context, spec.repository);
  const hasPulls = spec.passengers.every(({ pull }) => pull !== null);
  const forge = hasPulls ? await openForge(spec.repository) : null;
  return forge ? landPulls(mirror, forge, spec) : landByPush(mirror, spec);
}

export async function discard(
  context: JobContext,
  spec: SpecOf<"discard">,
): Promise<ResultOf<"discard">> {
  await removeLandingBranch(await openMirror(context, spec.repository), spec.landing);
  return { kind: "discard" };
}

async function landByPush(mirror: Mirror, spec: Spec): Promise<LandResult> {
  const merged = spec.passengers.map(({ task, sha }) => ({ task, sha }));
  const landed: LandResult = { kind: "land", state: "landed", merged, reason: null };
  const outcome = spec.cancel ? undefined : await swap(mirror, spec);
  if (outcome?.state === "pushed") return landed;

  // A failed push does not mean "not merged": this may be the replay of one that succeeded.
  if (await hasLanded(mirror, spec)) return landed;
  if (outcome?.state === "failed") throw new HostError(outcome.reason);
  await fence(mirror, spec);
  if (await hasLanded(mirror, spec)) return landed;

  if (outcome?.state === "refused") {
    return { kind: "land", state: "blocked", merged: [], reason: explain(spec, outcome.reason) };
  }
  const reason = spec.cancel ? "It was cancelled." : `${spec.base} or a task's branch moved.`;
  return { kind: "land", state: "void", merged: [], reason };
}

/** One atomic push: the base moves only while it, the permission and every head are as judged. */
async function swap(mirror: Mirror, spec: Spec): Promise<PushOutcome> {
  const candidate = candidateOf(spec);
  if (!(await mirror.obtain(candidate))) return { state: "stale", reason: "It is gone." };
  // A lease alone would accept a candidate that drops commits of the base.
  if (!(await isAncestor(mirror, spec.base_sha, candidate.sha))) {
    return { state: "stale", reason: "It does not descend from the base." };
  }
  for (const { head } of spec.passengers) await mirror.require(head);
  const updates = [
    { branch: spec.base, from: spec.base_sha, to: candidate.sha },
    { branch: landingBranch(spec.landing), from: candidate.sha, to: null },
    ...spec.passengers.map(({ head }) => ({ branch: head.branch, from: head.sha, to: head.sha })),
  ];
  return mirror.push(updates, { movesBase: true });
}

async function hasLanded(mirror: Mirror, spec: Spec): Promise<boolean> {
  const tip = await mirror.findTip(spec.base);
  if (tip === undefined) return false;
  const candidate = candidateOf(spec);
  return (await mirror.obtain(candidate)) && isAncestor(mirror, candidate.sha, tip);
}

function explain({ repository, base }: Spec, refusal: string): string {
  if (!isCheckout(repository.repo)) {
    return `The remote refused to move ${base}. Let this machine push to it. It said: ${refusal}`;
  }
  return (
    `Your checkout of ${base} in ${repository.repo} has uncommitted work in the way. Commit, ` +
    `stash or move it, or switch to another branch. Git said: ${refusal}`
  );
}
