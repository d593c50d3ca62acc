import { Pull, type ResultOf, type SpecOf } from "../../contract/jobs/index.ts";
import { namesOnlyFiles, splitMessage } from "../../contract/message.ts";
import { lacksWorkflowScope } from "../forges/cures.ts";
import type { Forge } from "../forges/forge.ts";
import { openForge } from "../forges/index.ts";
import { readScreening } from "../git/copied-files.ts";
import { describeRevision } from "../git/facts.ts";
import { type Fork, findFork, isWithin } from "../git/fork.ts";
import { isAncestor, stillHolds } from "../git/history.ts";
import { pushLargeFiles } from "../git/lfs.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { hasUnfitHistory, needsSigning, type Outgoing } from "../git/seal.ts";
import { setAside } from "../git/set-aside.ts";
import { forksOf, updateTaskRecord } from "../git/task-record.ts";
import { maskSecrets } from "../secrets/find.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

type Spec = SpecOf<"publish">;
type Outcome = ResultOf<"publish">["outcome"];

export async function publish(context: JobContext, spec: Spec): Promise<ResultOf<"publish">> {
  const mirror = await openMirror(context, spec.repository);
  const { branch, synced } = spec;
  const tips = await mirror.tips([spec.base, branch]);
  const baseSha = await mirror.requireTip(spec.base, tips);
  const held = (await mirror.findTip(branch, tips)) ?? null;
  await mirror.require(spec.head);

  const fork = await findFork(mirror, baseSha, spec.head.sha, forksOf(mirror, spec));
  const outgoing = { fork, synced, ...(await readScreening(mirror, baseSha, spec)) };
  const [facts, isReady] = await Promise.all([
    describeRevision(mirror, fork, outgoing),
    held === fork.head || isUpToDate(mirror, outgoing, held),
  ]);
  if (held !== fork.head) {
    const isFlawed = facts.flaws.length > 0 && !fork.isAdrift;
    if (isFlawed) return { kind: "publish", outcome: { state: "flawed", flaws: facts.flaws } };
    const halt = isReady ? await push(mirror, spec, fork, held) : ({ state: "outdated" } as const);
    if (halt) return { kind: "publish", outcome: halt };
  }
  const forge = await openForge(spec.repository);
  const pull = forge && (await ensurePull(forge, spec, facts.message));
  return { kind: "publish", outcome: { state: "published", facts, pull } };
}

/** The head accounts for what its branch holds, and is as saving a worktree would leave it now. */
async function isUpToDate(
  mirror: Mirror,
  outgoing: Outgoing,
  held: string | null,
): Promise<boolean> {
  const { fork, synced } = outgoing;
  const isAccountedFor =
    held === null ||
    held === synced ||
    ((await isAncestor(mirror, held, fork.head)) && (await stillHolds(mirror, held, synced)));
  return (
    isAccountedFor &&
    !fork.isAdrift &&
    !(await hasUnfitHistory(mirror, outgoing)) &&
    !(await needsSigning(mirror, outgoing))
  );
}

/** Gives nothing once the branch holds the head. */
async function push(
  mirror: Mirror,
  { task, branch }: Spec,
  fork: Fork,
  held: string | null,
): Promise<Outcome | undefined> {
  if (held !== null && !(await isWithin(mirror, held, fork.head, fork.foreign))) {
    await setAside(mirror, task, held, "Its branch held this, until its agent rewrote the branch.");
  }
  await pushLargeFiles(mirror, fork.head);
  const outcome = await mirror.push([{ branch, from: held, to: fork.head }]);
  if (outcome.state === "failed")
    throw new HostError(`The branch ${branch} could not be pushed: ${outcome.reason}`);
  if (outcome.state === "stale") return { state: "outdated" };

  // An agent could get round a missing scope only by undoing its work.
  const is_for_content =
    outcome.state === "refused" &&
    !lacksWorkflowScope(outcome.reason) &&
    (await takesOtherCommits(mirror, branch, fork, held));
  updateTaskRecord(mirror.context.paths, task, { is_refused: is_for_content });
  return outcome.state === "refused"
    ? { state: "refused", reason: outcome.reason, is_for_content }
    : undefined;
}

/** Offers the remote a commit that it has already. If it refuses that too, no agent can help. */
async function takesOtherCommits(
  mirror: Mirror,
  branch: string,
  fork: Fork,
  held: string | null,
): Promise<boolean> {
  const probe = held === null ? branch : `${branch}-probe`;
  const outcome = await mirror.push([{ branch: probe, from: null, to: fork.sha }]);
  if (outcome.state === "pushed") await mirror.push([{ branch: probe, from: fork.sha, to: null }]);
  return outcome.state !== "refused";
}

/** Looking first makes a lost reply harmless. */
async function ensurePull(forge: Forge, spec: Spec, message: string): Promise<Pull> {
  const { branch, base } = spec;
  const { title, body: rest } = splitMessage(message);
  const body = await maskSecrets(spec.body ?? rest);
  const existing = await forge.findPull(branch);
  if (!existing)
    return forge.openPull({
      branch,
      base,
      body,
      title: await maskSecrets(spec.title ?? (namesOnlyFiles(message) ? spec.name : null) ?? title),
    });
  await forge.editPull(existing.number, { body });
  return existing;
}
