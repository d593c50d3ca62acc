import { type BuildResult, landingBranch, type SpecOf } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { trailersOf } from "../../contract/message.ts";
import { lacksWorkflowScope } from "../forges/cures.ts";
import { inheritAttributeRules } from "../git/attributes.ts";
import { type Change, listChanges } from "../git/diff.ts";
import { findCaseCollisions } from "../git/flaws.ts";
import { findFork } from "../git/fork.ts";
import {
  commit,
  findMergeBase,
  isAncestor,
  landedTask,
  stillHolds,
  treeOf,
} from "../git/history.ts";
import { merge } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { mayOverlap } from "../git/overlap.ts";
import { rebase } from "../git/rebase.ts";
import { splitNul } from "../git/run.ts";
import { isSameChange } from "../git/same-change.ts";
import { maskSecrets } from "../secrets/find.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

/** A rebase lands all of a task's commits, so a candidate may have many. */
const MOST_COMMITS = 5_000;

type Spec = SpecOf<"build">;
type Passenger = Spec["passengers"][number];
type LeftOut = Omit<BuildResult["left_out"][number], "task">;

/** A candidate while it is put together. */
interface Train {
  readonly base: string;
  readonly tip: string;

  /** What its passengers so far have changed. */
  readonly carried: readonly Change[];
}

export async function build(context: JobContext, spec: Spec): Promise<BuildResult> {
  const mirror = await openMirror(context, spec.repository);
  const branch = landingBranch(spec.landing);
  const tips = await mirror.tips([spec.base, branch]);
  const baseSha = await mirror.requireTip(spec.base, tips);
  for (const { head } of spec.passengers) await mirror.require(head);

  const published = tips.get(branch);
  if (published !== undefined) return adopt(mirror, spec, { baseSha, published });

  const built = await assemble(mirror, spec, baseSha);
  const candidate = built.steps.at(-1)?.sha;
  if (candidate === undefined) return built;
  const outcome = await mirror.push([{ branch, from: null, to: candidate }]);
  if (outcome.state === "pushed") return built;
  if (outcome.state === "stale") return build(context, spec);
  if (outcome.state === "refused")
    return {
      ...built,
      refusal: explainRefusal(outcome.reason.replaceAll(branch, landingBranch("*"))),
    };
  throw new HostError(`The candidate could not be pushed as ${branch}: ${outcome.reason}`);
}

/** It names no one landing, so that the same refusal reads the same each time. */
function explainRefusal(reason: string): string {
  const cure = lacksWorkflowScope(reason)
    ? ""
    : `\nLet this machine create and delete branches named ${landingBranch("*")}, or meet the rule that is named above.`;
  return `The remote refuses the branch on which a merge is tested: ${reason}${cure}`;
}

async function assemble(mirror: Mirror, spec: Spec, base_sha: string): Promise<BuildResult> {
  const base_tree = await treeOf(mirror, base_sha);
  const is_rewritten = !(await stillHolds(mirror, base_sha, spec.last_seen));
  const built: BuildResult = {
    kind: "build",
    base_sha,
    base_tree,
    is_rewritten,
    steps: [],
    left_out: [],
  };

  const forks = await Promise.all(
    spec.passengers.map(({ head, forks }) => findFork(mirror, base_sha, head.sha, forks)),
  );
  const base: Train = { base: base_sha, tip: base_sha, carried: [] };
  let train = base;
  for (const [index, passenger] of spec.passengers.entries()) {
    const { task } = passenger;
    if (forks[index]?.isAdrift) {
      built.left_out.push({ task, cause: "adrift", files: [] });
      continue;
    }
    const merged = await mergeAsJudged(mirror, passenger, train);
    if ("tree" in merged) {
      const { tree, changes } = merged;
      const sha = await board(mirror, spec, passenger, { onto: train.tip, tree });
      await inheritAttributeRules(mirror, { from: train.tip, to: sha }, changes);
      built.steps.push({ task, tree, sha });

      train = { base: base_sha, tip: sha, carried: [...train.carried, ...changes] };
      continue;
    }
    const alone = train === base ? merged : await mergeAsJudged(mirror, passenger, base);
    built.left_out.push({
      task,
      ...("tree" in alone ? { ...merged, cause: "train_conflict" } : alone),
    });
  }
  return built;
}

/** The train's tree with the very change that the gates saw, or else why there is none. */
async function mergeAsJudged(
  mirror: Mirror,
  { head, judged_from }: Passenger,
  train: Train,
): Promise<{ tree: string; changes: readonly Change[] } | LeftOut> {
  const onto = train.tip;
  const { tree, conflicts } = await merge(mirror, onto, head.sha);
  if (conflicts.length > 0)
    return { cause: "conflict", files: conflicts.slice(0, LIMITS.findings) };
  if (tree === (await treeOf(mirror, onto))) return { cause: "empty", files: [] };

  if (onto === judged_from && tree === (await treeOf(mirror, head.sha)))
    return { tree, changes: await listChanges(mirror, onto, head.sha) };

  const isSame = await isSameChange(
    mirror,
    { from: judged_from, to: head.sha },
    { from: onto, to: tree },
  );
  if (!isSame) return { cause: "changed", files: [] };
  const changes = await listChanges(mirror, onto, tree);
  // Most changes come near nothing that is new since they were judged, which spares listing the tree.
  const since = [...(await listChanges(mirror, judged_from, train.base)), ...train.carried];
  if (!mayOverlap(changes, since)) return { tree, changes };

  const collisions = async (from: string, to: string) =>
    (await findCaseCollisions(mirror, to, await listChanges(mirror, from, to))).length;
  const now = await collisions(onto, tree);
  const isNew = now > 0 && now > (await collisions(judged_from, head.sha));
  return isNew ? { cause: "changed", files: [] } : { tree, changes };
}

/** Whatever the method, the result has `tree`, which is what merging the head gives. */
async function board(
  mirror: Mirror,
  spec: Spec,
  passenger: Passenger,
  { onto, tree }: { onto: string; tree: string },
): Promise<string> {
  const head = passenger.head.sha;

  const isAlone = spec.passengers.length === 1;
  if (spec.method === "fast_forward" && isAlone && (await isAncestor(mirror, onto, head))) {
    return head;
  }
  const message = await maskSecrets(passenger.message);
  if (spec.method === "rebase") {
    const fork = await findFork(mirror, onto, head, []);
    return rebase(mirror, fork, {
      tree,
      message,
      trailers: trailersOf(message).filter((line) => line.startsWith("Sluice-")),
    });
  }
  const keepsHistory = spec.method === "merge" || spec.method === "fast_forward";

  return commit(mirror, {
    tree,
    parents: keepsHistory ? [onto, head] : [onto],
    author: passenger.author,
    message,
  });
}

/** A rebuild would have a new hash, and be a commit that nobody tested. */
async function adopt(
  mirror: Mirror,
  spec: Spec,
  { baseSha, published }: { baseSha: string; published: string },
): Promise<BuildResult> {
  await mirror.require({ sha: published, branch: landingBranch(spec.landing) });
  if (spec.passengers.some(({ head }) => head.sha === published)) {
    return assemble(mirror, spec, await findMergeBase(mirror, baseSha, published));
  }

  const log = await mirror.git([
    "log",
    "-z",
    "--first-parent",
    "--no-show-signature",
    "--format=%H %T %P%n%B",
    "--grep=^Sluice-Task: ",
    `--max-count=${MOST_COMMITS}`,
    published,
  ]);
  const steps: BuildResult["steps"] = [];
  let builtOn = published;
  for (const entry of splitNul(log)) {
    const [sha = "", tree = "", parent = ""] = entry.split(/\s/);
    const task = spec.passengers.find((each) => each.task === landedTask(entry))?.task;
    if (sha !== builtOn || task === undefined || (await isAncestor(mirror, sha, baseSha))) break;
    if (steps[0]?.task !== task) steps.unshift({ task, sha, tree });
    builtOn = parent;
  }
  // Building again on the same base tells why the others were left out.
  return { ...(await assemble(mirror, spec, builtOn)), steps };
}
