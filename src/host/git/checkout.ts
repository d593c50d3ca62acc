import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Environment, untrustedEnvironment } from "../environment.ts";
import { removeFolder } from "../files.ts";
import { type JobContext, jobMark } from "../jobs/context.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { wrapperFor } from "../wrapper.ts";
import { type CloneSettings, writeEmptyClone } from "./empty-clone.ts";
import { fillLargeFiles, usesLargeFiles } from "./lfs.ts";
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

export interface NewCheckout extends CloneSettings {
  readonly folder: string;
  readonly sha: string;
  /** With none, the checkout is detached. */
  readonly branch?: string;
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
    await writeEmptyClone(mirror, draft, wanted);
    const checkout = openCheckout(context, mirror, draft);
    const target = wanted.branch === undefined ? ["--detach"] : ["-B", wanted.branch];
    const [, hasLargeFiles] = await Promise.all([
      checkout.git(["checkout", "--quiet", "--no-recurse-submodules", ...target, wanted.sha]),
      usesLargeFiles(mirror, wanted.sha),
    ]);
    if (hasLargeFiles) await fillLargeFiles(mirror, checkout.git, wanted.sha);
    await fillSubmodules(context, mirror, checkout);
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
  if (await usesLargeFiles(mirror, sha)) await fillLargeFiles(mirror, git, sha);
  // Without credentials this may fail, and then the agent sees the submodule as out of date.
  if (existsSync(join(folder, ".gitmodules"))) await git.attempt(submoduleUpdate(mirror));
}

async function fillSubmodules(
  context: JobContext,
  mirror: Mirror,
  { folder, git, wrapper }: Checkout,
) {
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
