import {
  type BuildResult,
  landingBranch,
  type Passenger,
  type SpecOf,
} from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import {
  type Committer,
  commit,
  findCommitter,
  isAncestor,
  merge,
  mergeBase,
  replay,
  trailersOf,
  treeOf,
  withTrailers,
} from "../git/history.ts";
import { type Mirror, missingBranch, openMirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "./context.ts";

type Spec = SpecOf<"build">;

/** Names a commit's landing and task, so that a retry can read a published candidate back. */
const TRAILER = "Sluice-Candidate";

export async function build(context: JobContext, spec: Spec): Promise<BuildResult> {
  const mirror = await openMirror(context, spec.repository);
  const branch = landingBranch(spec.landing);
  const [tips, committer] = await Promise.all([
    mirror.tips([spec.base, branch]),
    findCommitter(mirror),
  ]);
  const baseSha = tips.get(spec.base);
  if (baseSha === undefined) throw missingBranch(spec.repository, spec.base);
  await mirror.require({ sha: baseSha, branch: spec.base });
  for (const { head } of spec.passengers) await mirror.require(head);

  const published = tips.get(branch);
  if (published !== undefined) return adopt(mirror, committer, spec, { baseSha, published });

  const built = await assemble(mirror, committer, spec, baseSha);
  const candidate = built.steps.at(-1)?.sha;
  if (candidate === undefined) return built;
  const outcome = await mirror.push([{ branch, from: null, to: candidate }]);
  if (outcome.state === "pushed") return built;
  if (outcome.state === "stale") return build(context, spec);
  throw new HostError(`The candidate could not be pushed as ${branch}: ${outcome.reason}`);
}

async function assemble(
  mirror: Mirror,
  committer: Committer,
  spec: Spec,
  base_sha: string,
): Promise<BuildResult> {
  const base_tree = await treeOf(mirror, base_sha);
  const built: BuildResult = { kind: "build", base_sha, base_tree, steps: [], left_out: [] };
  for (const passenger of spec.passengers) {
    const { task, head } = passenger;
    const tip = built.steps.at(-1) ?? { sha: base_sha, tree: base_tree };
    const { tree, conflicts } = await merge(mirror, tip.sha, head.sha);
    if (conflicts.length > 0) {
      const withBase = (await merge(mirror, base_sha, head.sha)).conflicts;
      const cause = withBase.length > 0 ? "conflict" : "train_conflict";
      const files = (withBase.length > 0 ? withBase : conflicts).slice(0, LIMITS.findings);
      built.left_out.push({ task, cause, files });
    } else if (tree === tip.tree) {
      built.left_out.push({ task, cause: "empty", files: [] });
    } else {
      const sha = await board(mirror, committer, spec, passenger, { onto: tip.sha, tree });
      built.steps.push({ task, sha, tree });
    }
  }
  return built;
}

/** Whatever the method, the result has `tree`, which is what merging the head gives. */
async function board(
  mirror: Mirror,
  committer: Committer,
  spec: Spec,
  passenger: Passenger,
  { onto, tree }: { onto: string; tree: string },
): Promise<string> {
  const head = passenger.head.sha;
  const trailer = `${TRAILER}: ${spec.landing}/${passenger.task}`;
  const isAlone = spec.passengers.length === 1;
  if (spec.method === "fast_forward" && isAlone && (await isAncestor(mirror, onto, head))) {
    return head;
  }
  if (spec.method === "rebase") {
    const trailers = [...trailersOf(passenger.message), trailer];
    const rebased = await replay(mirror, committer, { onto, head, excluded: [onto], trailers });
    if (rebased.conflicts.length === 0 && (await treeOf(mirror, rebased.sha)) === tree) {
      return rebased.sha;
    }
    // The branch settled a conflict in a merge commit, which no rebase keeps. It lands squashed.
  }
  const keepsHistory = spec.method === "merge" || spec.method === "fast_forward";
  const message = withTrailers(passenger.message, [trailer]);
  return commit(mirror, committer, {
    tree,
    parents: keepsHistory ? [onto, head] : [onto],
    message,
  });
}

/** A rebuild would have a new hash, and be a commit that nobody tested. */
async function adopt(
  mirror: Mirror,
  committer: Committer,
  spec: Spec,
  { baseSha, published }: { baseSha: string; published: string },
): Promise<BuildResult> {
  await mirror.require({ sha: published, branch: landingBranch(spec.landing) });
  if (spec.passengers.some(({ head }) => head.sha === published)) {
    return assemble(mirror, committer, spec, await mergeBase(mirror, baseSha, published));
  }
  const mark = `${TRAILER}: ${spec.landing}/`;
  const log = await mirror.git([
    "log",
    "-z",
    "--first-parent",
    "--no-show-signature",
    "--format=%H %T %P%n%B",
    "--fixed-strings",
    `--grep=${mark}`,
    published,
  ]);
  const steps: BuildResult["steps"] = [];
  let builtOn = published;
  for (const entry of splitNul(log)) {
    const [sha = "", tree = "", parent = ""] = entry.split(/\s/);
    if (sha !== builtOn) break;
    const task = entry.slice(entry.lastIndexOf(mark) + mark.length).trim();
    if (steps[0]?.task !== task) steps.unshift({ task, sha, tree });
    builtOn = parent;
  }
  // Building again on the same base tells why the others were left out.
  return { ...(await assemble(mirror, committer, spec, builtOn)), steps };
}
