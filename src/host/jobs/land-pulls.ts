import { setTimeout as sleep } from "node:timers/promises";
import { type LandResult, objectionOn, type SpecOf } from "../../contract/jobs/index.ts";
import { withTrailers } from "../../contract/message.ts";
import { short, words } from "../../contract/words.ts";
import { cureFor } from "../forges/cures.ts";
import type { Forge, PullSummary } from "../forges/forge.ts";
import { commit, treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { HostError } from "../wording/host-error.ts";
import { maskSecrets } from "../secrets/find.ts";
import { candidateOf, fence, removeLandingBranch } from "./fence.ts";
import { isSquashOf, type Landing, mergeAsAuthor, restoreHead } from "./land-as-author.ts";

const NOT_READY_TRIES = 28;
const NOT_READY_PAUSE_MS = 250;

type Spec = SpecOf<"land">;
type Passenger = Spec["passengers"][number];
type Halt = {
  readonly state: "void" | "blocked";
  readonly reason: string;
  readonly refused?: LandResult["refused"];
};

/**
 * A forge merges one pull request at a time, pinned to its head but not to the base. So the base
 * is read just before each merge, and its tree is compared with the tested one just after.
 */
export async function landPulls(mirror: Mirror, forge: Forge, spec: Spec): Promise<LandResult> {
  const landing = { mirror, forge, spec };
  const merged: LandResult["merged"] = [];
  for (const passenger of spec.passengers) {
    const expectedBase = merged.at(-1)?.sha ?? spec.base_sha;
    const sha = await mergeOrCallOff(landing, passenger, expectedBase);
    if (typeof sha !== "string") return { kind: "land", ...sha, merged };

    merged.push({ task: passenger.task, sha });
    await mirror.require({ sha, branch: spec.base });
    if ((await treeOf(mirror, sha)) !== passenger.tree) {
      await fence(mirror, spec);
      const reason = `The forge merged ${nameOf(spec, passenger.pull)} as ${short(sha)}, whose tree is not the one that was tested: ${spec.base} moved at that very moment.`;
      return { kind: "land", state: "mismatch", merged, reason };
    }
  }
  await removeLandingBranch(mirror, spec.landing);
  return { kind: "land", state: "landed", merged, reason: null };
}

function nameOf({ repository }: Spec, pull: number | null): string {
  return `${repository.forge?.kind === "gitlab" ? "!" : "#"}${pull}`;
}

/** Gives the commit that the pull request was merged as, or else why it never will be. */
async function mergeOrCallOff(landing: Landing, passenger: Passenger, expectedBase: string) {
  // A host that was killed and has started again is still on its first attempt.
  await restoreHead(landing.mirror, passenger);
  const outcome = await tryMerging(landing, passenger, expectedBase);
  if (typeof outcome === "string") return outcome;
  const earlier = await findMerge(landing, passenger);
  if (earlier !== undefined) return earlier;

  await fence(landing.mirror, landing.spec);
  if (landing.mirror.context.isRetry || landing.spec.cancel)
    await moveHead(landing.mirror, passenger);
  return (await findMerge(landing, passenger)) ?? outcome;
}

async function tryMerging(
  landing: Landing,
  passenger: Passenger,
  expectedBase: string,
): Promise<string | Halt> {
  const { mirror, forge, spec } = landing;
  const { context } = mirror;
  const { task, head, author } = passenger;
  const own = await maskSecrets(passenger.message);
  const credit =
    author && spec.method === "squash" ? [`Co-authored-by: ${author.name} <${author.email}>`] : [];
  const message = withTrailers(own, credit);
  const pull = passenger.pull ?? 0;
  const method = spec.method === "fast_forward" ? "merge" : spec.method;

  for (let tries = 1; ; tries += 1) {
    await context.confirm();
    const outcome = await look(landing, passenger, expectedBase);
    if (outcome !== undefined) return outcome;
    if (author && tries === 1) {
      const sha = await mergeAsAuthor(landing, passenger, { onto: expectedBase, message: own });
      if (sha !== undefined) return sha;
      continue;
    }

    const answer = await forge.merge({ pull, head: head.sha, method, message });
    if (answer.state === "merged") return answer.sha;
    if (answer.state === "head_moved")
      return { state: "void", reason: `${nameOf(spec, pull)} has a new head.` };
    if (answer.state === "refused") {
      const cure = cureFor(answer.reason);
      const reason = `The forge will not merge ${nameOf(spec, pull)}: ${answer.reason}${cure ? `\n${cure}` : ""}`;
      // A rule that wants branches up to date refuses all but the first of a train.
      if (!cure && expectedBase !== spec.base_sha) return { state: "void", reason };
      return { state: "blocked", reason, refused: { task, is_final: cure !== null } };
    }
    if (tries === NOT_READY_TRIES) {
      const reason = `The forge still does not consider ${nameOf(spec, pull)} mergeable, though git merges it cleanly: ${answer.reason}`;
      return { state: "blocked", reason, refused: { task, is_final: false } };
    }
    await sleep(NOT_READY_PAUSE_MS * Math.ceil(tries / 8), null, { signal: context.signal });
  }
}

/** Undefined when nothing stands against merging now. */
async function look(
  landing: Landing,
  passenger: Passenger,
  expectedBase: string,
): Promise<string | Halt | undefined> {
  const { mirror, forge, spec } = landing;
  const halt = (reason: string): Halt => ({ state: "void", reason });
  const [pull] = await forge.pulls([passenger.pull ?? 0]);
  const merged = pull && (await findOwnMerge(landing, passenger, pull));
  if (merged !== undefined) return merged;
  if (spec.cancel) return halt("It was cancelled.");
  if (pull?.state !== "open") return halt(`${nameOf(spec, passenger.pull)} is no longer open.`);
  if (pull.base !== spec.base)
    return halt(`${nameOf(spec, pull.number)} now targets ${pull.base}.`);
  // The gates rest on what a watcher last saw, which a sleep or an outage can make hours old.
  const objection = objectionOn(pull) ?? (await findOpenCheck(forge, spec, passenger));
  if (objection !== undefined) return halt(objection);

  const candidate = candidateOf(spec);
  const tips = await mirror.tips([spec.base, candidate.branch, passenger.head.branch]);
  if (tips.get(passenger.head.branch) !== passenger.head.sha) {
    return halt(`${nameOf(spec, pull.number)} has a new head.`);
  }
  if (tips.get(candidate.branch) !== candidate.sha) return halt("It was called off.");
  return tips.get(spec.base) === expectedBase ? undefined : halt(`${spec.base} moved.`);
}

async function findOpenCheck(forge: Forge, spec: Spec, { head, pull }: Passenger) {
  const checks = spec.heeds_checks ? await forge.checks(head.sha) : [];
  const open = checks.find(({ state }) => state === "failed" || state === "running");
  return open && `On ${nameOf(spec, pull)}, the check ${open.name} is now ${words(open.state)}.`;
}

/** The commit that it merged as, unless it merged with someone else's head. */
async function findOwnMerge(
  { mirror, spec }: Landing,
  passenger: Passenger,
  { state, head, merged_sha: sha }: PullSummary,
) {
  if (state !== "merged" || sha === null) return undefined;
  if (head === passenger.head.sha) return sha;
  if (!passenger.author) return undefined;
  await mirror.require({ sha, branch: spec.base });
  return (await isSquashOf(mirror, passenger, sha)) ? sha : undefined;
}

/** A forge can go on calling a merged pull request open, so the base's own tip counts too. */
async function findMerge(landing: Landing, passenger: Passenger) {
  const { mirror, forge, spec } = landing;
  const pull = await forge.pull(passenger.pull ?? 0);
  if (pull?.state === "merged" && pull.merged_sha) return findOwnMerge(landing, passenger, pull);
  const tip = await mirror.findTip(spec.base);
  if (tip === undefined) return undefined;
  return (await treeOf(mirror, tip)) === passenger.tree ? tip : undefined;
}

/** An earlier attempt may be asleep with its merge call unsent. A new head makes that call fail. */
async function moveHead(mirror: Mirror, { head }: Passenger): Promise<void> {
  await mirror.require(head);
  const to = await commit(mirror, {
    tree: await treeOf(mirror, head.sha),
    parents: [head.sha],
    message: "Call off a landing\n",
  });
  const outcome = await mirror.push([{ branch: head.branch, from: head.sha, to }]);
  if (outcome.state === "pushed" || outcome.state === "stale") return;
  throw new HostError(
    `The landing cannot be called off until ${head.branch} can be pushed: ${outcome.reason}`,
  );
}
