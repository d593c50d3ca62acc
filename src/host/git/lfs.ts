import { cpSync, existsSync, lstatSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isPlainFolder } from "../disk/inside.ts";
import { findProgram } from "../processes/find-program.ts";
import { HostError } from "../wording/host-error.ts";
import { attributeRules } from "./attributes.ts";
import type { Mirror } from "./mirror.ts";
import type { Git } from "./run.ts";

export async function usesLargeFiles(mirror: Mirror, sha: string): Promise<boolean> {
  return (await attributeRules(mirror, sha)).includes("filter=lfs");
}

/** The file that a pointer stands for, if the mirror has it. */
export function findLargeFile({ folder }: Mirror, pointer: string): string | undefined {
  const [, oid] = /^version https:\/\/git-lfs\S+\noid sha256:([0-9a-f]{64})\n/.exec(pointer) ?? [];
  return (
    oid && [join(folder, "lfs", "objects", oid.slice(0, 2), oid.slice(2, 4), oid)].find(existsSync)
  );
}

/** The mirror downloads large files with the host's credentials, and a checkout borrows them. */
export async function fillLargeFiles(mirror: Mirror, checkout: Git, sha: string): Promise<void> {
  if (findProgram("git-lfs") === undefined) {
    throw new HostError(`${mirror.repository.name} uses Git LFS. Install git-lfs on this machine.`);
  }
  await mirror.git(["lfs", "fetch", remoteOf(mirror), sha]);
  await checkout(["lfs", "install", "--local", "--skip-repo", "--skip-smudge"]);
  await checkout(["lfs", "checkout"]);
}

/** Keeps the large files that a worktree added, so that they outlive it. */
export function takeLargeFiles(mirror: Mirror, worktree: string): void {
  const objects = join(worktree, ".git", "lfs", "objects");
  if (!isPlainFolder(worktree, ".git/lfs/objects")) return;
  const filter = (from: string, to: string) =>
    lstatSync(from).isDirectory() || (lstatSync(from).isFile() && !existsSync(to));
  cpSync(objects, join(mirror.folder, "lfs", "objects"), { recursive: true, filter });
}

/** The mirror runs no hooks, so it does what the `pre-push` hook of Git LFS would. */
export async function pushLargeFiles(mirror: Mirror, sha: string): Promise<void> {
  if (!existsSync(join(mirror.folder, "lfs", "objects"))) return;
  await mirror.git(["lfs", "push", remoteOf(mirror), sha]);
}

/** Git LFS reaches a repository on this disk only through a `file://` address. */
function remoteOf({ repository }: Mirror): string {
  return isAbsolute(repository.repo) ? pathToFileURL(repository.repo).href : "origin";
}
