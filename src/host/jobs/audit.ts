import { Id } from "../../contract/ids.ts";
import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { hasCommit, landedTask, listCommits, stillHolds } from "../git/history.ts";
import { addsNothing, applyChange } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import type { JobContext } from "./context.ts";

const COMMITS_SEARCHED = 5_000;

type Merged = SpecOf<"audit">["merged"][number];

export async function audit(
  context: JobContext,
  spec: SpecOf<"audit">,
): Promise<ResultOf<"audit">> {
  const mirror = await openMirror(context, spec.repository);
  const tips = await mirror.tips(spec.bases);
  const result: ResultOf<"audit"> = { kind: "audit", tips: [], landed: [], moved: [] };

  for (const branch of spec.bases) {
    const tip = await mirror.findTip(branch, tips);
    if (tip === undefined) continue;
    const commits = await listCommits(mirror, [
      "--first-parent",
      "--grep=^Sluice-Task: ",
      `--max-count=${COMMITS_SEARCHED}`,
      tip,
    ]);
    // A rebase lands several commits, of which the last stands for the task.
    const landed = new Map(commits.map(({ sha, message }) => [landedTask(message), sha]));
    result.tips.push({ branch, sha: tip });
    for (const [task, sha] of landed) {
      if (task !== undefined && Id.safeParse(task).success) result.landed.push({ task, sha });
    }
    for (const merged of spec.merged.filter(({ base }) => base === branch)) {
      if (await stillHolds(mirror, tip, merged.sha)) continue;
      const sha = landed.get(merged.task) ?? ((await hasContent(mirror, tip, merged)) ? tip : null);
      result.moved.push({ task: merged.task, sha });
    }
  }
  return result;
}

/** History that was squashed or reworded has lost the trailer, and not the change. */
async function hasContent(mirror: Mirror, tip: string, { before, sha }: Merged): Promise<boolean> {
  if (!(await hasCommit(mirror, sha))) return false;
  const merged = await applyChange(mirror, {
    onto: tip,
    from: before ?? `${sha}^`,
    to: sha,
  });
  return addsNothing(mirror, merged, tip);
}
