import { existsSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../wording/text.ts";
import type { Checkout } from "./checkout.ts";
import { SOURCE } from "./ignored-work.ts";
import { splitLines, splitNul } from "./run.ts";

/** Prints a line for a submodule with edits, new source files, or commits of its own that are not pushed. */
const UNSAVED = `
  state=$(
    git status --porcelain --untracked-files=no
    git ls-files --others --exclude-standard | grep -E '${SOURCE.source}'
    git stash list
    if git log --walk-reflogs --format=%gs | grep -qvE '^(clone|checkout|reset)'; then
      git rev-list -1 HEAD --branches --not --remotes --tags
    fi
  )
  [ -z "$state" ] || echo "$(echo "$state" | git hash-object --stdin) $displaypath"`;

/** Work that no commit of the task can hold. */
export interface InnerWork {
  /** Stays the same while the work does, so that it can be excused. */
  readonly id: string;
  readonly path: string;
  readonly advice: string;
}

export async function listUnsavedSubmodules({ git, folder }: Checkout): Promise<InnerWork[]> {
  if (!existsSync(join(folder, ".gitmodules"))) return [];
  // It stops at a pointer that `.gitmodules` does not list, which is reported as a flaw.
  const { stdout } = await git.attempt(["submodule", "--quiet", "foreach", "--recursive", UNSAVED]);
  return splitLines(stdout).map((line) => {
    const path = line.slice(line.indexOf(" ") + 1);
    const advice = `The submodule ${path} holds work that its own remote lacks, and Sluice does not push there. Undo that work, or ask the owner to land it in that repository first.`;
    return { id: digestOf(line), path, advice };
  });
}

/** Folders with a `.git` of their own that are not submodules. Git would commit none of their files. */
export async function listNestedRepositories({ git, folder }: Checkout): Promise<string[]> {
  const entries = splitNul(
    await git(["ls-files", "-z", "--stage", "--others", "--exclude-standard"]),
  );
  const nested = entries
    .flatMap((entry) => /^160000 \w+ 0\t(.*)|^(.*)\/$/s.exec(entry)?.slice(1).join("") ?? [])
    .filter((path) => existsSync(join(folder, path, ".git")));
  if (nested.length === 0) return [];

  const declared = await git.attempt([
    "config",
    "-z",
    "--file=.gitmodules",
    "--get-regexp",
    "\\.path$",
  ]);
  return nested.filter((path) => !declared.stdout.includes(`\n${path}\0`));
}

export async function listInnerWork(
  checkout: Checkout,
  mayBeNested: boolean,
): Promise<InnerWork[]> {
  const nested = (mayBeNested ? await listNestedRepositories(checkout) : []).map((path) => ({
    id: digestOf([checkout.folder, path]),
    path,
    advice: `${path} is a git repository of its own, so none of its files would be committed. Remove its .git folder (and run \`git rm --cached\` on it, if it was added), or make it a submodule.`,
  }));
  return [...nested, ...(await listUnsavedSubmodules(checkout))];
}
