import { Flaw, WorktreePlace, WorktreeState } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { HostError } from "../wording/host-error.ts";
import type { Checkout } from "./checkout.ts";
import { readScreening } from "./copied-files.ts";
import { describeRevision } from "./facts.ts";
import { findFork, isWithin, unlessUnrelated } from "./fork.ts";
import { treeOf } from "./history.ts";
import { listIgnoredWork } from "./ignored-work.ts";
import { commitLeftovers, removeStaleLocks, snapshot } from "./leftovers.ts";
import { pushLargeFiles, takeLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { type Outgoing, seal } from "./seal.ts";
import { setAside } from "./set-aside.ts";
import { findTaskRecord, forksOf, updateTaskRecord } from "./task-record.ts";
import { keepOwnCopy } from "./transfer.ts";
import { type Arrival, revealEdits, savedRef } from "./worktree.ts";

/** These would do harm on any branch of the remote. The rest are mere work in progress. */
const NEVER_PUSHED: readonly Flaw["kind"][] = ["secret", "large_file", "unfiltered"];

export interface Saved {
  readonly state: WorktreeState;
  /** Why the checkpoint was not pushed. */
  readonly obstacle?: string;
}

/** Commits what can be committed, copies all the work into the mirror, and describes it. */
export async function saveWorktree(
  mirror: Mirror,
  checkout: Checkout,
  place: WorktreePlace,
  arrival: Arrival,
): Promise<Saved> {
  const { paths } = mirror.context;
  const { task, branch, cleared } = place;
  const { base_sha, synced, edits } = arrival;
  const record = findTaskRecord(paths, task);
  removeStaleLocks(checkout, branch);
  await revealEdits(mirror, checkout, task);
  const terms = {
    branch,
    message: place.title,
    excused: [...cleared, ...(record?.setup?.submodules ?? [])],
  };
  const [left, ignored, screening] = await Promise.all([
    commitLeftovers(checkout, terms),
    record?.setup ? listIgnoredWork(checkout, record.setup.at, "source") : [],
    readScreening(mirror, base_sha, { copy: place.preparation.copy, cleared }),
  ]);
  let saved = left.uncommitted ? await snapshot(checkout, left.head) : left.head;
  await mirror.takeFrom(checkout, [`+${saved}:${savedRef(task)}`], left.head);
  takeLargeFiles(mirror, checkout.folder);

  const forks = forksOf(mirror, place);
  if (edits !== undefined && !(await isWithin(mirror, edits, saved, forks))) {
    await setAside(
      mirror,
      task,
      edits,
      "Edits that were made in its worktree, before its agent changed or undid them.",
    );
  }
  const [fork] = await Promise.all([
    findFork(mirror, base_sha, left.head, forks).catch(unlessUnrelated),
    treeOf(mirror, left.head),
  ]);
  let head = left.head;
  if (fork && !left.uncommitted) {
    head = saved = await sealBranch(mirror, checkout, place, { ...screening, fork, synced });
  }
  updateTaskRecord(paths, task, { saved, is_at_rest: true });

  const state: WorktreeState = {
    head,
    synced,
    ignored,
    merge_base: fork?.sha ?? base_sha,
    has_changes: !fork || (await treeOf(mirror, head)) !== (await treeOf(mirror, fork.sha)),
    uncommitted: fork
      ? left.uncommitted
      : {
          cause: "repository",
          output: `Your branch shares no history with ${place.base}. Put your work on top of origin/${place.base}.`,
        },
    checkpoint: null,
    packet:
      place.packet &&
      (await (
        await import("../packets/worktree.ts")
      ).readPacketState(mirror, checkout.folder, head, place.packet.folder)),
  };
  if (place.checkpoint === null) return { state };
  try {
    const outgoing = {
      fork: await findFork(mirror, await mirror.requireTip(place.base), saved, forks),
      synced,
      ...screening,
    };
    return {
      state: { ...state, checkpoint: await pushCheckpoint(mirror, place.checkpoint, outgoing) },
    };
  } catch (error) {
    // The work is safe in the mirror either way, so a remote that is away fails no launch.
    if (error instanceof HostError) return { state, obstacle: error.message };
    throw error;
  }
}

/** The files stay as they are. Only the commits behind them may be made again. */
async function sealBranch(
  mirror: Mirror,
  checkout: Checkout,
  { task, branch }: WorktreePlace,
  outgoing: Outgoing,
): Promise<string> {
  const { paths } = mirror.context;
  const { head, sha: forkSha } = outgoing.fork;
  const wasRefused = findTaskRecord(paths, task)?.is_refused === true;
  const { sha, isFolded } = await seal(mirror, outgoing, wasRefused);
  if (sha === head) return head;

  if (isFolded) {
    const cause = wasRefused ? "the remote refused them" : "they held a secret or a huge file";
    await setAside(
      mirror,
      task,
      head,
      `Its agent's commits, which were made into one because ${cause}.`,
    );
  }
  await mirror.git(["update-ref", savedRef(task), sha]);
  await keepOwnCopy(checkout, sha, forkSha);
  await checkout.git(["update-ref", `refs/heads/${branch}`, sha, head]);
  return sha;
}

/** Why unfinished work may not go to the remote. */
export async function findHarm(mirror: Mirror, outgoing: Outgoing): Promise<string | undefined> {
  const { flaws, is_adrift } = await describeRevision(mirror, outgoing.fork, outgoing);
  const harmful = flaws.find(({ kind }) => NEVER_PUSHED.includes(kind));
  if (harmful) return harmful.text;
  if (flaws.length === LIMITS.findings)
    return "It has too many flaws to tell whether it holds a secret.";
  return is_adrift ? "It holds commits that were taken off its base." : undefined;
}

async function pushCheckpoint(mirror: Mirror, branch: string, outgoing: Outgoing): Promise<string> {
  const harm = await findHarm(mirror, outgoing);
  if (harm !== undefined) throw new HostError(harm);

  const { sha } = await seal(mirror, outgoing, false);
  await pushLargeFiles(mirror, sha);
  const outcome = await mirror.push([{ branch, from: undefined, to: sha }]);
  if (outcome.state === "pushed") return sha;
  throw new HostError(`The checkpoint ${branch} could not be pushed: ${outcome.reason}`);
}
