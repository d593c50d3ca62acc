import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { SpecOf, WatchResult } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { openForge } from "../forges/index.ts";
import { listChanges } from "../git/diff.ts";
import { type Fork, findFork, mergeOwn, unlessUnrelated } from "../git/fork.ts";
import { hasCommit, landedTask, listCommits, stillHolds } from "../git/history.ts";
import { addsNothing } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import type { JobContext } from "./context.ts";

type Spec = SpecOf<"watch">;

export async function watch(context: JobContext, spec: Spec): Promise<WatchResult> {
  for (let pauseMs = spec.first_look_ms; ; pauseMs = spec.interval_ms) {
    await sleep(pauseMs, null, { signal: context.signal });
    const seen = await look(await openMirror(context, spec.repository), spec);
    const digest = createHash("sha256").update(JSON.stringify(seen)).digest("hex");
    if (digest !== spec.known) return { kind: "watch", digest, ...seen };
  }
}

async function look(mirror: Mirror, spec: Spec): Promise<Omit<WatchResult, "kind" | "digest">> {
  const forge = await openForge(spec.repository);
  const pulls = await forge?.pulls(spec.tasks.flatMap(({ pull }) => pull ?? []));
  const branches = spec.tasks.flatMap(({ base, head }) => [base, head.branch]);
  const tips = await mirror.tips([
    ...new Set([...spec.bases.map(({ branch }) => branch), ...branches]),
  ]);

  const tasks: WatchResult["tasks"] = [];
  for (const task of spec.tasks) {
    tasks.push({
      task: task.task,
      head: task.head.sha,
      branch_sha: tips.get(task.head.branch) ?? null,
      ...(await compareWithBase(mirror, task, tips.get(task.base))),
      pull: pulls?.find(({ number }) => number === task.pull) ?? null,
    });
  }
  const commits: WatchResult["commits"] = [];
  for (const sha of spec.commits) commits.push({ sha, checks: (await forge?.checks(sha)) ?? [] });
  const bases: WatchResult["bases"] = [];
  for (const { branch, last_seen } of spec.bases) {
    const sha = (await mirror.findTip(branch, tips)) ?? null;
    bases.push({
      branch,
      sha,
      is_rewritten: sha !== null && !(await stillHolds(mirror, sha, last_seen)),
    });
  }
  return { bases, tasks, commits };
}

type Watched = Spec["tasks"][number];
type Comparison = Pick<WatchResult["tasks"][number], "on_base" | "is_adrift" | "conflicts">;

async function compareWithBase(mirror: Mirror, task: Watched, tip?: string): Promise<Comparison> {
  const unknown = { on_base: null, is_adrift: false, conflicts: [] };
  if (tip === undefined || !(await mirror.obtain(task.head))) return unknown;
  await mirror.require({ sha: tip, branch: task.base });
  const fork = await findFork(mirror, tip, task.head.sha, task.forks).catch(unlessUnrelated);
  if (!fork) return unknown;

  const merged = await mergeOwn(mirror, fork);
  return {
    on_base: (await addsNothing(mirror, merged, tip))
      ? await findWhoLanded(mirror, task, fork)
      : null,
    is_adrift: fork.isAdrift,
    conflicts: merged.conflicts.slice(0, LIMITS.findings),
  };
}

/** Reads the trailers of the commits that brought the task's files to where they are. */
async function findWhoLanded(
  mirror: Mirror,
  { task, judged_from }: Watched,
  fork: Fork,
): Promise<Comparison["on_base"]> {
  const from =
    judged_from !== null && (await hasCommit(mirror, judged_from)) ? judged_from : fork.sha;
  const files = (await listChanges(mirror, from, fork.head)).slice(0, LIMITS.findings);
  if (files.length === 0) return null;
  const paths = files.map(({ path }) => `:(literal)${path}`);
  const commits = await listCommits(mirror, [
    "--first-parent",
    fork.tip,
    "--not",
    from,
    "--",
    ...paths,
  ]);
  const own = commits.findLast(({ message }) => landedTask(message) === task);
  if (own) return { sha: own.sha, by: "itself" };
  const isByTasks = commits.every(({ message }) => landedTask(message) !== undefined);
  return { sha: fork.tip, by: isByTasks ? "other_tasks" : "hand" };
}
