import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { ResultOf } from "../../contract/jobs/index.ts";
import { removeEnvironment } from "../environment/environment.ts";
import type { Checkout } from "./checkout.ts";
import { isWithin } from "./fork.ts";
import { hasCommit } from "./history.ts";
import { listIgnoredWork, mayHoldIgnored } from "./ignored-work.ts";
import { listInnerWork } from "./inner-repositories.ts";
import { snapshot } from "./leftovers.ts";
import type { Mirror } from "./mirror.ts";
import { splitLines } from "./run.ts";
import { announce, setAside } from "./set-aside.ts";
import {
  findTaskRecord,
  removeTaskRecord,
  type TaskRecord,
  updateTaskRecord,
} from "./task-record.ts";
import { takeCommit } from "./transfer.ts";
import { captureWorktree, findSaved, findWorktree, savedRef } from "./worktree.ts";

type Retired = Omit<ResultOf<"clean">, "kind">;

/** Removes an ended task's worktree, once refs of the mirror reach all its work. */
export async function retireWorktree(
  mirror: Mirror,
  { task, merged_head }: { task: string; merged_head: string | null },
): Promise<Retired> {
  const { paths, ports } = mirror.context;
  const record = findTaskRecord(paths, task);
  updateTaskRecord(paths, task, { ended: { merged_head } });

  const checkout = findWorktree(mirror, task);
  const last = checkout
    ? await captureWorktree(mirror, checkout, task)
    : await findSaved(mirror, task);
  const isOwed = last !== undefined && !(await isSafe(mirror, task, merged_head, last));
  if (isOwed) {
    await mirror.git(["update-ref", savedRef(task), last]);
    const reason =
      merged_head === null
        ? "All of its work, which was not merged."
        : "What its worktree held beyond the commit that merged.";
    announce(mirror, task, savedRef(task), reason);
  }
  const unlanded = isOwed && merged_head !== null ? last : null;

  if (checkout && last !== undefined) {
    await keepTheRest(mirror, checkout, task, last, merged_head);
    const kept = await findReasonToKeep(checkout, record);
    if (kept !== null) return { kept, unlanded };
    // Half a worktree would look like an agent's deletions, so it leaves its place in one step.
    const doomed = join(paths.scratch, `ended-${randomUUID()}`);
    mkdirSync(paths.scratch, { recursive: true });
    renameSync(checkout.folder, doomed);
    await removeEnvironment(mirror.context, doomed, task);
  }
  if (!isOwed && last !== undefined) await mirror.git(["update-ref", "-d", savedRef(task)]);
  removeTaskRecord(paths, task);
  ports.release(task);
  return { kept: null, unlanded };
}

/** What the base itself holds is as safe as what merged. */
async function isSafe(
  mirror: Mirror,
  task: string,
  mergedHead: string | null,
  sha: string,
): Promise<boolean> {
  const forks = findTaskRecord(mirror.context.paths, task)?.shown ?? [];
  for (const each of [mergedHead ?? [], forks.slice(-1)].flat()) {
    if (sha === each) return true;
    if ((await hasCommit(mirror, each)) && (await isWithin(mirror, sha, each, forks))) return true;
  }
  return false;
}

/** Why removing the worktree would lose something that no ref of the mirror can hold. */
export async function findReasonToKeep(
  checkout: Checkout,
  record: TaskRecord | undefined,
): Promise<string | null> {
  const inner = await listInnerWork(checkout, true);
  if (inner.every(({ id }) => record?.setup?.submodules.includes(id))) return null;
  return `A submodule or another repository in ${checkout.folder} holds work that is nowhere else. Push or discard it, then run \`sluice gc\`.`;
}

/** Sets aside other branches, new tags, stashes and ignored files. */
export async function keepTheRest(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
  last: string,
  mergedHead: string | null,
): Promise<void> {
  const { git, folder } = checkout;
  const setup = findTaskRecord(mirror.context.paths, task)?.setup;
  const hasStash = existsSync(join(folder, ".git", "logs", "refs", "stash"));
  const [refs, stashes, ignored] = await Promise.all([
    git([
      "for-each-ref",
      `--no-merged=${last}`,
      "--format=%(objectname) %(refname)",
      "refs/heads",
      "refs/tags",
    ]),
    hasStash ? git(["stash", "list", "--format=%H The stash of its worktree named %gs."]) : "",
    setup ? listIgnoredWork(checkout, setup.at, "any") : [],
  ]);
  const fetched = splitLines(await mirror.tags());
  for (const line of splitLines(refs).filter((each) => !fetched.includes(each))) {
    const [id = "", ref] = line.split(" ");
    const sha = await takeCommit(mirror, checkout, await git(["rev-parse", `${id}^{commit}`]));
    if (!(await isSafe(mirror, task, mergedHead, sha)))
      await setAside(mirror, task, sha, `What ${ref} held in its worktree.`);
  }
  for (const line of splitLines(stashes)) {
    const sha = await takeCommit(mirror, checkout, line.slice(0, line.indexOf(" ")));
    const has_ignored = await mayHoldIgnored(checkout, sha);
    await setAside(mirror, task, sha, line.slice(sha.length + 1), { has_ignored });
  }
  if (ignored.length === 0) return;
  const sha = await takeCommit(mirror, checkout, await snapshot(checkout, last, ignored));
  await setAside(
    mirror,
    task,
    sha,
    `Files that git ignores, and that look written by hand: ${ignored.join(", ")}.`,
    { has_ignored: true },
  );
}
