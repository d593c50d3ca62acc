import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { SpecOf, WatchResult } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { openForge } from "../forges/index.ts";
import { merge, treeOf } from "../git/history.ts";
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
  const tips = await mirror.tips([...new Set([...spec.bases, ...branches])]);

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
  const bases = spec.bases.map((branch) => ({ branch, sha: tips.get(branch) ?? null }));
  return { bases, tasks, commits };
}

async function compareWithBase(mirror: Mirror, task: Spec["tasks"][number], tip?: string) {
  if (tip === undefined || !(await mirror.obtain(task.head))) {
    return { on_base: null, conflicts: [] };
  }
  await mirror.require({ sha: tip, branch: task.base });
  const { tree, conflicts } = await merge(mirror, tip, task.head.sha);
  const addsNothing = conflicts.length === 0 && tree === (await treeOf(mirror, tip));
  return { on_base: addsNothing ? tip : null, conflicts: conflicts.slice(0, LIMITS.findings) };
}
