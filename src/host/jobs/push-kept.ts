import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { short } from "../../contract/words.ts";
import { readScreening } from "../git/copied-files.ts";
import { findFork } from "../git/fork.ts";
import { openMirror } from "../git/mirror.ts";
import { findHarm, pushCheckpoint } from "../git/save.ts";
import { forksOf } from "../git/task-record.ts";
import type { JobContext } from "./context.ts";

/** Pushes work that was set aside, screened as a checkpoint is. */
export async function pushKept(
  context: JobContext,
  { place, ref }: SpecOf<"push_kept">,
): Promise<ResultOf<"push_kept">> {
  const mirror = await openMirror(context, place.repository);
  const sha = await mirror.git(["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]);
  const baseSha = await mirror.requireTip(place.base);
  const outgoing = {
    fork: await findFork(mirror, baseSha, sha, forksOf(mirror, place)),
    synced: null,
    ...(await readScreening(mirror, baseSha, {
      copy: place.preparation.copy,
      cleared: place.cleared,
    })),
  };
  const obstacle = await findHarm(mirror, outgoing);
  if (obstacle !== undefined) return { kind: "push_kept", outcome: { obstacle } };

  const branch = `sluice/kept/${place.task}/${short(sha)}`;
  await pushCheckpoint(mirror, branch, outgoing);
  return { kind: "push_kept", outcome: { branch } };
}
