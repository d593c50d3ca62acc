import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { SECOND_MS } from "../../contract/limits.ts";
import type { Checkout } from "./checkout.ts";

const FIELDS_BEFORE_PATH = { "1": 8, u: 10, "?": 1 };

export interface Status {
  /** Undefined on a branch with no commit yet. */
  readonly head: string | undefined;
  /** Undefined when detached. */
  readonly branch: string | undefined;
  /** There is something to commit, if only the conclusion of a merge. */
  readonly isDirty: boolean;
  /** A new folder or a pointer is among the changes, so a repository of its own may be. */
  readonly hasFolders: boolean;
  readonly changed: readonly string[];
  readonly unmerged: readonly string[];
  readonly isRebasing: boolean;
}

export async function readStatus(
  { git, folder }: Checkout,
  { mayWrite = false } = {},
): Promise<Status> {
  const args = [
    "status",
    "--porcelain=v2",
    "--branch",
    "-z",
    "--no-renames",
    "--no-ahead-behind",
    "--untracked-files=normal",
    "--ignore-submodules=dirty",
  ];
  // Git hashes every file that is as young as the index. Writing a newer index spares the next
  // command that, but only once the second has passed.
  const written = statSync(join(folder, ".git", "index"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isOld = Math.floor(written / SECOND_MS) < Math.floor(Date.now() / SECOND_MS);
  const output = await git(args, { env: { GIT_OPTIONAL_LOCKS: mayWrite && isOld ? "1" : "0" } });
  const entries = output.split("\0").filter((entry) => entry !== "");
  const header = (name: string) => {
    const value = entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(" ")[2];
    return value === "(initial)" || value === "(detached)" ? undefined : value;
  };
  const pathsOf = (...kinds: (keyof typeof FIELDS_BEFORE_PATH)[]) =>
    kinds.flatMap((kind) =>
      entries
        .filter((entry) => entry.startsWith(`${kind} `))
        .map((entry) => entry.split(" ").slice(FIELDS_BEFORE_PATH[kind]).join(" ")),
    );
  const has = (name: string) => existsSync(join(folder, ".git", name));
  return {
    head: header("oid"),
    branch: header("head"),
    isDirty: entries.some((entry) => !entry.startsWith("# ")) || has("MERGE_HEAD"),
    hasFolders: entries.some((entry) => entry.endsWith("/") || entry.includes(" 160000 ")),
    changed: pathsOf("1", "u", "?"),
    unmerged: pathsOf("u"),
    isRebasing: has("rebase-merge") || has("rebase-apply"),
  };
}
