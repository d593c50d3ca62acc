import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { USUAL_INSTALL_INPUTS } from "../../contract/install-inputs.ts";
import { WorktreePlace, withFork } from "../../contract/jobs/index.ts";
import { messageOf, short } from "../../contract/words.ts";
import { isPlainFolder, stampOf } from "../disk/inside.ts";
import { removeFolder } from "../disk/trees.ts";
import { privateFiles } from "../environment/provisions.ts";
import { HostError, SetupError } from "../wording/host-error.ts";
import { stageCaseRenames } from "./case-renames.ts";
import { catchUp } from "./catch-up.ts";
import { type Checkout, createCheckout, openCheckout, showBase } from "./checkout.ts";
import { listChanges } from "./diff.ts";
import { hasCommit, stillHolds, treeOf } from "./history.ts";
import { removeStaleLocks, snapshot } from "./leftovers.ts";
import { takeLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { joinNul } from "./run.ts";
import { followCaseRenames, stageLaterEdits } from "./setup-output.ts";
import { readStatus } from "./status.ts";
import { findTaskRecord, noteEdits, saveTaskRecord, updateTaskRecord } from "./task-record.ts";
import { takeCommit } from "./transfer.ts";
import { ignoresCase, requireNoTwins } from "./twins.ts";

/** The ref of the mirror that reaches all of a task's work, committed or not. */
export function savedRef(task: string): string {
  return `refs/sluice/tasks/${task}`;
}

export async function findSaved(mirror: Mirror, task: string): Promise<string | undefined> {
  const ran = await mirror.git.attempt(["rev-parse", "--quiet", "--verify", savedRef(task)]);
  return ran.code === 0 ? ran.stdout.trim() : undefined;
}

export function findWorktree(mirror: Mirror, task: string): Checkout | undefined {
  const folder = join(mirror.context.paths.worktrees, task);
  // The host follows no link that an agent has put in its place.
  return isPlainFolder(folder, ".git") ? openCheckout(mirror, folder) : undefined;
}

/** What saving a worktree needs to know of how it was entered. */
export interface Arrival {
  readonly base_sha: string;
  /** The tip of the task's branch that the worktree has taken in. */
  readonly synced: string | null;
  /** A commit of what a person had done in the worktree since it was last saved. */
  readonly edits?: string;
}

export interface EnteredWorktree extends Arrival {
  readonly checkout: Checkout;
  /** What its agent must be told. */
  readonly notices: string[];
  /** It was made just now, and holds the base and nothing else. */
  readonly isNew: boolean;
}

/** Gives a task its worktree, rebuilt if it is gone, and up to date with its branch. */
export async function enterWorktree(
  mirror: Mirror,
  place: WorktreePlace,
): Promise<EnteredWorktree> {
  const { paths, ports } = mirror.context;
  const { task, branch, repository } = place;
  const existing = findWorktree(mirror, task);
  const known = findTaskRecord(paths, task);

  const tips = await mirror.tips([place.base, branch]);
  const baseSha = await mirror.requireTip(place.base, tips);
  const tip = await mirror.findTip(branch, tips);
  // The agent may merge the base by itself.
  await requireNoTwins(mirror, baseSha);
  for (const needed of place.needs) {
    if (await stillHolds(mirror, baseSha, needed)) continue;
    throw new HostError(`${place.base} no longer holds ${short(needed)}, which this task needs.`);
  }
  saveTaskRecord(paths, {
    ...(existing ? known : { is_refused: known?.is_refused }),
    task,
    repository,
    branch,
    port: ports.reserve(task),
    is_prepared: existing !== undefined && known?.is_prepared === true,
    shown: withFork(known?.shown ?? [], baseSha),
    ended: undefined,
    is_at_rest: false,
  });

  const saved = !existing && (known || place.head) ? await findSaved(mirror, task) : undefined;
  // After a lost disk or a restored backup the head may be nowhere. Its branch is the next best.
  const head = place.head && (await mirror.obtain(place.head)) ? place.head.sha : undefined;
  const start = existing
    ? undefined
    : (saved ?? head ?? tip ?? (await takeUsersCommit(mirror, place.from)));
  const checkout = existing ?? (await createWorktree(mirror, place, start ?? baseSha, baseSha));
  if (existing) {
    removeStaleLocks(checkout, branch);
    await showBase(checkout, place.base, baseSha);
  }
  const edits =
    existing && known?.saved ? await findEdits(mirror, checkout, task, known.saved) : undefined;
  // After a launch that was cut short, what is new there is the agent's own.
  if (edits && known?.saved && known.is_at_rest && (await hasCommit(mirror, known.saved)))
    noteEdits(
      paths,
      task,
      (await listChanges(mirror, known.saved, edits)).map(({ path }) => path),
    );
  const isNew = !existing && start === undefined;
  const arriving = place.left_at === null && (existing ?? saved) ? head : undefined;
  const { synced, notices } = isNew
    ? { synced: null, notices: [] }
    : await catchUp(mirror, checkout, place, { baseSha, tip, arriving });

  if (place.head !== null && head === undefined && !existing) {
    notices.push(
      `The task's last commit, ${short(place.head.sha)}, is neither here nor at the remote. It goes on from what could be found.`,
    );
  }
  return { checkout, base_sha: baseSha, synced, edits, notices, isNew };
}

/** It goes no further than this machine until it has been scanned with the rest of the change. */
async function takeUsersCommit(
  mirror: Mirror,
  sha: string | undefined,
): Promise<string | undefined> {
  if (sha === undefined) return undefined;
  const folder = mirror.user.checkout;
  if (folder === undefined)
    throw new SetupError(
      "The task starts from a commit in the project's checkout, which this machine does not have.",
    );
  await mirror
    .takeFrom(
      { folder, uploadPack: () => "git -c uploadpack.allowAnySHA1InWant=true upload-pack" },
      [sha],
      sha,
    )
    .catch((error: unknown) => {
      throw new SetupError(
        `The commit that the task starts from is not in ${folder}. Start the task again. ${messageOf(error)}`,
      );
    });
  takeLargeFiles(mirror, folder);
  return sha;
}

async function createWorktree(
  mirror: Mirror,
  place: WorktreePlace,
  sha: string,
  baseSha: string,
): Promise<Checkout> {
  const folder = join(mirror.context.paths.worktrees, place.task);
  // Files without their repository may still be someone's only copy.
  if (existsSync(folder)) renameSync(folder, `${folder}.broken-${Date.now()}`);
  await removeFolder(privateFiles(mirror.context.paths, place.task).root);
  return createCheckout(mirror, {
    folder,
    sha,
    branch: place.branch,
    base: { branch: place.base, sha: baseSha },
  });
}

/** Lets git see what it would overlook: edits to files that the install or the setup wrote, and changes of case. */
export async function revealEdits(mirror: Mirror, checkout: Checkout, task: string): Promise<void> {
  const { context } = mirror;
  const isCaseIgnored = ignoresCase(mirror);
  if (isCaseIgnored) await stageCaseRenames(checkout);
  const { setup: known, installed } = findTaskRecord(context.paths, task) ?? {};
  await stageEditedLockfiles(checkout, installed?.files ?? {});
  if (!known?.paths.length) return;
  const setup = isCaseIgnored ? await followCaseRenames(checkout, known) : known;
  updateTaskRecord(context.paths, task, { setup: await stageLaterEdits(checkout, setup) });
}

const isManifest = picomatch([...USUAL_INSTALL_INPUTS], { dot: true });

/** The install may make a lockfile that the project lacks. Once it is edited, it is the task's. */
async function stageEditedLockfiles(
  { git, folder }: Checkout,
  files: Readonly<Record<string, string>>,
) {
  const edited = Object.keys(files).filter(
    (path) => isManifest(path) && ![files[path], ""].includes(stampOf(folder, path)),
  );
  if (edited.length > 0)
    await git(["update-index", "--add", "-z", "--stdin"], { input: joinNul(edited) });
}

/** A commit of the mirror with all that the worktree holds now. The worktree stays as it is. */
export async function captureWorktree(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
): Promise<string> {
  await revealEdits(mirror, checkout, task);
  const { head, isDirty } = await readStatus(checkout);
  const parent = head ?? (await checkout.git(["rev-list", "-1", "--branches", "--remotes"]));
  takeLargeFiles(mirror, checkout.folder);
  return takeCommit(mirror, checkout, isDirty ? await snapshot(checkout, parent) : parent);
}

/** Such a commit, if its files are not those of `since`. */
export async function findEdits(
  mirror: Mirror,
  checkout: Checkout,
  task: string,
  since: string,
): Promise<string | undefined> {
  const now = await captureWorktree(mirror, checkout, task);
  const isSame =
    now === since ||
    ((await hasCommit(mirror, since)) &&
      (await treeOf(mirror, now)) === (await treeOf(mirror, since)));
  return isSame ? undefined : now;
}
