import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { diffText } from "../git/diff.ts";
import { describeRevision } from "../git/facts.ts";
import { applyChange, commit, findCommitter, isAncestor, merge, replay } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { HostError } from "../host-error.ts";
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
  return { kind: "inspect", facts: await describeRevision(mirror, baseSha, sha) };
}

export async function refresh(
  context: JobContext,
  spec: SpecOf<"refresh">,
): Promise<ResultOf<"refresh">> {
  const mirror = await openMirror(context, spec.repository);
  const { branch, sha: head } = spec.head;
  const baseSha = await mirror.requireTip(spec.base);
  await mirror.require(spec.head);

  const { sha, conflicts } = await bringUpToDate(mirror, spec, baseSha);
  if (conflicts.length > 0) {
    const files = conflicts.slice(0, LIMITS.diff_files);
    return { kind: "refresh", outcome: { state: "conflict", files } };
  }
  const outcome = await mirror.push([{ branch, from: head, to: sha }]);
  if (outcome.state !== "pushed") {
    const tip = outcome.state === "stale" ? (await mirror.tips([branch])).get(branch) : undefined;
    if (tip) return { kind: "refresh", outcome: { state: "branch_moved", sha: tip } };
    throw new HostError(`The branch ${branch} could not be pushed: ${outcome.reason}`);
  }
  const facts = await describeRevision(mirror, baseSha, sha);
  return { kind: "refresh", outcome: { state: "refreshed", facts } };
}

async function bringUpToDate(mirror: Mirror, spec: SpecOf<"refresh">, baseSha: string) {
  const head = spec.head.sha;
  if (spec.fork === null && (await isAncestor(mirror, baseSha, head))) {
    return { sha: head, conflicts: [] };
  }
  const committer = await findCommitter(mirror);
  if (spec.method === "rebase") {
    const excluded = spec.fork === null ? [baseSha] : [baseSha, spec.fork];
    return replay(mirror, committer, { onto: baseSha, head, excluded });
  }
  const { tree, conflicts } = await merge(mirror, head, baseSha);
  if (conflicts.length > 0) return { sha: head, conflicts };
  const made = { tree, parents: [head, baseSha], message: `Merge ${spec.base}\n` };
  return { sha: await commit(mirror, committer, made), conflicts };
}

export async function createBranch(
  context: JobContext,
  spec: SpecOf<"branch">,
): Promise<ResultOf<"branch">> {
  const mirror = await openMirror(context, spec.repository);
  const existing = (await mirror.tips([spec.branch])).get(spec.branch);
  if (existing !== undefined) return { kind: "branch", sha: existing };

  let sha = await mirror.requireTip(spec.from);
  if (spec.revert) {
    const { before, after, message } = spec.revert;
    await mirror.require({ sha: after, branch: spec.from });
    const { tree, conflicts } = await applyChange(mirror, { onto: sha, from: after, to: before });
    if (conflicts.length > 0) return { kind: "branch", sha: null };
    sha = await commit(mirror, await findCommitter(mirror), { tree, parents: [sha], message });
  }
  const outcome = await mirror.push([{ branch: spec.branch, from: null, to: sha }]);
  if (outcome.state === "pushed") return { kind: "branch", sha };
  throw new HostError(`The branch ${spec.branch} could not be created: ${outcome.reason}`);
}

export async function diff(context: JobContext, spec: SpecOf<"diff">): Promise<ResultOf<"diff">> {
  const mirror = await openMirror(context, spec.repository);
  await mirror.require(spec.commit);
  const range = { from: spec.from, to: spec.commit.sha, maxChars: LIMITS.diff_chars };
  const { diff, truncated } = await diffText(mirror, range);
  return { kind: "diff", diff: redact(diff).slice(0, LIMITS.diff_chars), truncated };
}
