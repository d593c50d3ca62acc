import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout.ts";
import { splitLines, splitNul } from "./run.ts";

/** Prints a line for a submodule that has work of its own which its remote lacks. */
const UNSAVED = `
  state="$(git status --porcelain; git stash list; git rev-list -1 HEAD --branches --not --remotes --tags)"
  [ -z "$state" ] || echo "$(echo "$state" | git hash-object --stdin) $displaypath"`;

/** Each is a digest of what is unsaved, a space, and the submodule's path. */
export async function listUnsavedSubmodules({ git, folder }: Checkout): Promise<string[]> {
  if (!existsSync(join(folder, ".gitmodules"))) return [];
  // It stops at a pointer that `.gitmodules` does not list, which is reported as a flaw.
  return splitLines(
    (await git.attempt(["submodule", "--quiet", "foreach", "--recursive", UNSAVED])).stdout,
  );
}

/** Folders with a `.git` of their own that are not submodules. Git would commit none of their files. */
export async function listNestedRepositories({ git, folder }: Checkout): Promise<string[]> {
  const [untracked, staged, declared] = await Promise.all([
    git(["ls-files", "-z", "--others", "--exclude-standard"]),
    git(["ls-files", "-z", "--stage"]),
    git.attempt(["config", "-z", "--file=.gitmodules", "--get-regexp", "\\.path$"]),
  ]);
  const links = [...staged.matchAll(/160000 \w+ 0\t([^\0]*)\0/g)].map(([, path = ""]) => path);
  const folders = splitNul(untracked).flatMap((path) =>
    path.endsWith("/") ? path.slice(0, -1) : [],
  );
  return [...folders, ...links].filter(
    (path) => !declared.stdout.includes(`\n${path}\0`) && existsSync(join(folder, path, ".git")),
  );
}

/** Work that no commit of the task can hold, as advice. `excused` is what the setup left. */
export async function describeInnerWork(
  checkout: Checkout,
  excused: readonly string[],
  mayBeNested: boolean,
): Promise<string[]> {
  const nested = mayBeNested ? await listNestedRepositories(checkout) : [];
  const unsaved = (await listUnsavedSubmodules(checkout)).filter((each) => !excused.includes(each));
  return [
    ...nested.map(
      (path) =>
        `${path} is a git repository of its own, so none of its files would be committed. Remove its .git folder (and run \`git rm --cached\` on it, if it was added), or make it a submodule.`,
    ),
    ...unsaved.map(
      (each) =>
        `The submodule ${each.slice(each.indexOf(" ") + 1)} holds work that its own remote lacks, and Sluice does not push there. Undo that work, or ask the owner to land it in that repository first.`,
    ),
  ];
}
