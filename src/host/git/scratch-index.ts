import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout.ts";
import { joinNul, splitNul } from "./run.ts";

/** Git on an index of Sluice's own, so that what an agent has staged stays as it is. */
export function scratchIndex({
  git,
  folder,
}: Checkout): (args: readonly string[], input?: string) => Promise<string> {
  const index = join(folder, ".git", "sluice-index");
  for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
  return (args, input) => git(args, { env: { GIT_INDEX_FILE: index }, input });
}

/** A tree of these files alone, as they are in the folder now. Missing ones are left out. */
export async function treeOfFiles(checkout: Checkout, paths: readonly string[]): Promise<string> {
  const git = scratchIndex(checkout);
  const isFile = (path: string) =>
    lstatSync(join(checkout.folder, path), { throwIfNoEntry: false })?.isDirectory() === false;
  await git(["update-index", "--add", "-z", "--stdin"], joinNul(paths.filter(isFile)));
  return git(["write-tree"]);
}

export async function listDiffering(
  { git }: Checkout,
  from: string,
  to: string,
): Promise<string[]> {
  return splitNul(await git(["diff-tree", "-r", "-z", "--name-only", from, to]));
}
