import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { short } from "../../contract/words.ts";
import { readScreening } from "../git/copied-files.ts";
import { findFork } from "../git/fork.ts";
import { pushLargeFiles } from "../git/lfs.ts";
import { openMirror } from "../git/mirror.ts";
import { findHarm } from "../git/save.ts";
import { hasUnfitHistory } from "../git/seal.ts";
import { forksOf } from "../git/task-record.ts";
import { HostError } from "../wording/host-error.ts";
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
  const refused = (obstacle: string) => ({ kind: "push_kept", outcome: { obstacle } }) as const;
  const harm = await findHarm(mirror, outgoing);
  if (harm !== undefined) return refused(harm);
  // Folding its commits, as a checkpoint would, could drop what it is kept for.
  if (await hasUnfitHistory(mirror, outgoing))
    return refused("One of its commits holds a secret or a huge file.");

  const branch = `sluice/kept/${place.task}/${short(sha)}`;
  await pushLargeFiles(mirror, sha);
  const outcome = await mirror.push([{ branch, from: undefined, to: sha }]);
  if (outcome.state === "pushed") return { kind: "push_kept", outcome: { branch } };
  throw new HostError(`The branch ${branch} could not be pushed: ${outcome.reason}`);
}
