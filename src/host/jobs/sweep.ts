import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { openMirror } from "../git/mirror.ts";
import { findReasonToKeep, keepTheRest } from "../git/retire.ts";
import { findTaskRecord } from "../git/task-record.ts";
import { captureWorktree, findWorktree } from "../git/worktree.ts";
import type { JobContext } from "./context.ts";

export async function sweep(
  context: JobContext,
  { repository, task }: SpecOf<"sweep">,
): Promise<ResultOf<"sweep">> {
  const mirror = await openMirror(context, repository);
  const checkout = findWorktree(mirror, task);
  if (!checkout) return { kind: "sweep", has_inner_work: false };
  await keepTheRest(mirror, checkout, task, await captureWorktree(mirror, checkout, task), null);
  const reason = await findReasonToKeep(checkout, findTaskRecord(context.paths, task));
  return { kind: "sweep", has_inner_work: reason !== null };
}
