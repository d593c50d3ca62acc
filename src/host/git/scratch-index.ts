import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout.ts";
import { joinNul } from "./run.ts";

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

/** The mode and blob of each file in a tree. */
export async function listEntries({ git }: Checkout, tree: string): Promise<Map<string, string>> {
  const entries = (await git(["ls-tree", "-r", "-z", tree])).matchAll(
    /(\d+) \w+ (\w+)\t([^\0]*)\0/g,
  );
  return new Map([...entries].map(([, mode, blob, path = ""]) => [path, `${mode} ${blob}`]));
}

/** The same of each file in the index that git is told to assume unchanged. */
export async function listOverlooked({ git }: Checkout): Promise<Map<string, string>> {
  const entries = (await git(["ls-files", "-z", "-v", "--stage"])).matchAll(
    /(?<=^|\0)h (\d+ \w+) 0\t([^\0]*)/g,
  );
  return new Map([...entries].map(([, entry = "", path = ""]) => [path, entry]));
}
