import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Environment, untrustedEnvironment } from "../environment.ts";
import { removeFolder } from "../files.ts";
import { type JobContext, jobMark } from "../jobs/context.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { wrapperFor } from "../wrapper.ts";
import type { Committer } from "./history.ts";
import { fillLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { localPathOf } from "./remote.ts";
import { createGit, type Git, trustedGit } from "./run.ts";

/** A clone that an agent may have written to. All that runs in it has only an agent's rights. */
export interface Checkout {
  readonly folder: string;
  readonly git: Git;
  readonly wrapper: readonly string[];
  readonly env: Environment;
}

export interface NewCheckout {
  readonly folder: string;
  readonly sha: string;
  /** With none, the checkout is detached. */
  readonly branch?: string;
  readonly committer?: Committer;
}

export function openCheckout(context: JobContext, mirror: Mirror, folder: string): Checkout {
  const wrapper = wrapperFor(context, { folder, mirror: mirror.folder });
  const env = {
    ...untrustedEnvironment(context.paths),
    [TREE_VARIABLE]: jobMark(context.paths, context.key),
  };
  // The ceiling keeps git from taking a repository above for this one, should `.git` be gone.
  const gitEnv = { ...env, GIT_CEILING_DIRECTORIES: dirname(folder), GIT_LFS_SKIP_SMUDGE: "1" };
  const git = createGit(wrapper, { cwd: folder, env: gitEnv, signal: context.signal });
  return { folder, git, wrapper, env };
}

/** The folder appears whole or not at all. It has its own config, hooks and stash. */
export async function createCheckout(
  context: JobContext,
  mirror: Mirror,
  wanted: NewCheckout,
): Promise<Checkout> {
  const draft = join(context.paths.scratch, `draft-${randomUUID()}`);
  try {
    await cloneMirror(context, mirror, draft, wanted.committer);
    const { git } = openCheckout(context, mirror, draft);
    const target = wanted.branch === undefined ? ["--detach"] : ["-B", wanted.branch];
    await git(["checkout", "--quiet", "--no-recurse-submodules", ...target, wanted.sha]);
    await completeCheckout(context, mirror, draft, wanted.sha);
    mkdirSync(dirname(wanted.folder), { recursive: true });
    renameSync(draft, wanted.folder);
  } catch (error) {
    await removeFolder(draft);
    throw error;
  }
  return openCheckout(context, mirror, wanted.folder);
}

/** Lets the agent compare with `origin/<base>`, as it would in any clone. */
export async function showBase(checkout: Checkout, base: string, sha: string): Promise<void> {
  await checkout.git(["update-ref", `refs/remotes/origin/${base}`, sha]);
}

/** Brings large files and submodules up to a commit that the host has just checked out or merged. */
export async function refreshContent(mirror: Mirror, { folder, git }: Checkout, sha: string) {
  if (existsSync(join(folder, ".git", "lfs"))) await fillLargeFiles(mirror, git, sha);
  // Without credentials this may fail, and then the agent sees the submodule as out of date.
  if (existsSync(join(folder, ".gitmodules"))) await git.attempt(submoduleUpdate(mirror));
}

async function cloneMirror(context: JobContext, mirror: Mirror, folder: string, by?: Committer) {
  const identity = by ? [`user.name=${by.name}`, `user.email=${by.email}`] : [];
  const settings = ["remote.origin.pushurl=only-sluice-pushes", ...identity];
  await trustedGit(context)([
    "clone",
    "--quiet",
    "--shared",
    "--no-checkout",
    "--template=",
    "--origin=origin",
    ...settings.map((setting) => `--config=${setting}`),
    mirror.folder,
    folder,
  ]);
  const dotGit = join(folder, ".git");
  for (const name of ["hooks", "info"]) mkdirSync(join(dotGit, name), { recursive: true });

  // Git will not share the objects of a shallow repository by itself.
  if (!existsSync(join(mirror.folder, "shallow"))) return;
  copyFileSync(join(mirror.folder, "shallow"), join(dotGit, "shallow"));
  writeFileSync(join(dotGit, "objects/info/alternates"), `${join(mirror.folder, "objects")}\n`);
}

async function completeCheckout(context: JobContext, mirror: Mirror, folder: string, sha: string) {
  const { git, wrapper } = openCheckout(context, mirror, folder);
  const largeFiles = await git.attempt(["ls-files", ":(attr:filter=lfs)"], { maxChars: 1 });
  if (largeFiles.stdout !== "") await fillLargeFiles(mirror, git, sha);

  if (!existsSync(join(folder, ".gitmodules"))) return;
  // An agent can edit `.gitmodules`, so an isolated host lends it no credentials.
  if (wrapper.length > 0) await git(submoduleUpdate(mirror));
  else await trustedGit(context)(["-C", folder, ...submoduleUpdate(mirror)]);
}

/** Relative addresses start from the project's own, and only a local project may name local ones. */
function submoduleUpdate({ repository }: Mirror): string[] {
  const isLocal = localPathOf(repository.repo) !== undefined;
  const address = repository.repo.replace(/^(https?:\/\/)[^/@]*@/, "$1");
  return [
    "-c",
    `remote.origin.url=${address}`,
    ...(isLocal ? ["-c", "protocol.file.allow=always"] : []),
    "submodule",
    "--quiet",
    "update",
    "--init",
    "--recursive",
  ];
}
