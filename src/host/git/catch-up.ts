import { WorktreePlace } from "../../contract/jobs/index.ts";
import { describeFiles } from "../../contract/message.ts";
import { HostError } from "../wording/host-error.ts";
import { type Checkout, refreshContent } from "./checkout.ts";
import {
  type Fork,
  findFork,
  isWithin,
  listLost,
  listMergedBases,
  mergeOwn,
  unlessUnrelated,
} from "./fork.ts";
import { hasCommit } from "./history.ts";
import { listNestedRepositories } from "./inner-repositories.ts";
import { addAllBut } from "./leftovers.ts";
import { scaffold } from "./merge.ts";
import type { Mirror } from "./mirror.ts";
import { rebase } from "./rebase.ts";
import { complaintOf } from "./run.ts";
import { setAside } from "./set-aside.ts";
import { withoutSetupOutput } from "./setup-output.ts";
import { readStatus } from "./status.ts";
import { findTaskRecord, forksOf, rememberFork, updateTaskRecord } from "./task-record.ts";
import { keepOwnCopy, takeCommit } from "./transfer.ts";
import { findTwins, ignoresCase } from "./twins.ts";

const QUIETLY = ["-c", "core.hooksPath=/dev/null"];

interface Outside {
  readonly baseSha: string;
  /** What the task's branch holds at the remote. */
  readonly tip: string | undefined;
  /** Work that was done on another machine. */
  readonly arriving: string | undefined;
}

/** A commit that the worktree must account for. */
interface Target {
  readonly name: string;
  readonly sha: string;
  /** What it used to be. Whatever of these it has lost leaves the worktree too. */
  readonly earlier: readonly string[];
  /** Otherwise the worktree moves only if it holds something that was lost. */
  readonly mustMerge: boolean;
}

/** Takes in what happened to a task's branch and base. Any conflict is left for its agent. */
export async function catchUp(
  mirror: Mirror,
  checkout: Checkout,
  place: WorktreePlace,
  { baseSha, tip, arriving }: Outside,
): Promise<{ synced: string | null; notices: string[] }> {
  const { task, branch, base, synced, receive_base } = place;
  const hasMoved = tip !== undefined && tip !== synced;
  for (const sha of hasMoved
    ? await listMergedBases(mirror, tip, { branch: base, sha: baseSha })
    : []) {
    rememberFork(mirror, task, sha);
  }
  const forks = forksOf(mirror, place);
  const notices: string[] = [];
  const takeIn = (target: Target) => takeInto(mirror, checkout, task, target, notices);

  const isHere =
    !arriving || (await takeIn({ name: branch, sha: arriving, earlier: [], mustMerge: true }));
  const earlier = synced === null ? [] : [synced];
  const hasFollowed =
    hasMoved && isHere && (await takeIn({ name: branch, sha: tip, earlier, mustMerge: true }));
  if (
    hasFollowed &&
    synced !== null &&
    (await hasCommit(mirror, synced)) &&
    !(await isWithin(mirror, synced, tip, forks))
  ) {
    await setAside(
      mirror,
      task,
      synced,
      "Its branch held this, until someone reset or rewrote the branch.",
    );
  }

  if (receive_base || (await listLost(mirror, baseSha, forks)).length > 0) {
    await takeIn({ name: base, sha: baseSha, earlier: forks, mustMerge: receive_base });
  }
  return { synced: hasFollowed ? tip : synced, notices };
}

/** False if an unfinished conflict or a clash of names stands in the way. That comes first. */
async function takeInto(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
  target: Target,
  notices: string[],
): Promise<boolean> {
  const { paths } = mirror.context;
  const { head, unmerged, isRebasing } = await readStatus(checkout);
  if (head === undefined || unmerged.length > 0 || isRebasing) return false;
  const forkOf = async (sha: string) =>
    findFork(mirror, target.sha, await takeCommit(mirror, checkout, sha), target.earlier).catch(
      unlessUnrelated,
    );
  const before = await forkOf(head);
  if (!before) return false;
  if (!before.isAdrift && (!target.mustMerge || before.sha === target.sha)) return true;

  let twins: string | undefined;
  async function move(): Promise<void> {
    const fork = await forkOf(await commitQuietly(checkout));
    if (fork && ignoresCase(mirror))
      twins = await findTwins(mirror, (await mergeOwn(mirror, fork)).tree);
    if (twins !== undefined)
      notices.push(
        `${target.name} was not merged into your work: ${twins} differ only in case, and one would overwrite the other on this disk. Rename yours.`,
      );
    else if (fork?.isAdrift)
      notices.push(...(await transplant(mirror, checkout, task, target.name, fork)));
    else
      await runLeavingConflicts(checkout, [
        "merge",
        "--quiet",
        "--ff",
        "-m",
        `Merge ${target.name}`,
        target.sha,
      ]);
  }
  const setup = findTaskRecord(paths, task)?.setup;
  if (setup)
    updateTaskRecord(paths, task, { setup: await withoutSetupOutput(checkout, setup, move) });
  else await move();
  if (twins !== undefined) return false;
  await refreshContent(mirror, checkout, target.sha);
  return true;
}

async function commitQuietly(checkout: Checkout): Promise<string> {
  const { git } = checkout;
  const { isDirty, changed } = await readStatus(checkout);
  if (isDirty) {
    // Added, they would become pointers. They wait, untracked, for the agent to settle.
    await git(addAllBut(await listNestedRepositories(checkout)));
    await git([...QUIETLY, "commit", "--quiet", "--allow-empty", "--file=-"], {
      input: describeFiles(changed),
    });
  }
  return git(["rev-parse", "HEAD"]);
}

/** Moves the worktree's own commits, and no others, onto the fork's tip. */
async function transplant(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
  name: string,
  fork: Fork,
): Promise<string[]> {
  const { tree, conflicts } = await mergeOwn(mirror, fork);
  if (conflicts.length === 0) {
    const sha = await rebase(mirror, fork, { tree });
    await checkout.git([...QUIETLY, "reset", "--quiet", "--keep", sha]);
    if (sha !== fork.tip) await keepOwnCopy(checkout, sha, fork.tip);
    return [];
  }

  await setAside(
    mirror,
    task,
    fork.head,
    `Its work before ${name} was rewritten, which it conflicts with.`,
  );
  const ownChange = await scaffold(mirror, fork.head, [fork.sha]);
  await checkout.git([...QUIETLY, "reset", "--quiet", "--keep", fork.tip]);
  await runLeavingConflicts(checkout, ["cherry-pick", "--no-commit", ownChange]);
  return [
    `Someone rewrote ${name}. Your change is applied to its new tip, uncommitted, and has conflicts. Resolve them, and do not bring back what was removed.`,
  ];
}

async function runLeavingConflicts(checkout: Checkout, args: readonly string[]): Promise<void> {
  const ran = await checkout.git.attempt([...QUIETLY, ...args]);
  if (ran.code !== 0 && (await readStatus(checkout)).unmerged.length === 0) {
    throw new HostError(`git ${args[0]} failed in ${checkout.folder}: ${complaintOf(ran)}`);
  }
}
